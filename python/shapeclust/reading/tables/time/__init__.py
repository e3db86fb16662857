"""Times: from a column of them to series on one grid of steps."""
