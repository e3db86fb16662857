"""Tables, and other input with named columns or an index of times."""
