"""The neighbour graph of spectral clustering, and its cuts."""
