"""The calls of the sweep, in parts that can be run alone."""
