"""What the sections share: data, clocks, memory gauges, peer processes and reports."""
