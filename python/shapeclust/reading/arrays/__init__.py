"""Arrays, lists and dicts, and the steps on values that all input shares."""
