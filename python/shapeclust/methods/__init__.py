"""The clustering methods, a file for each: its result, its options, its fit and its function."""
