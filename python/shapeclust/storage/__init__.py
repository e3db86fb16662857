"""Results as files. `format` describes them, and `shapeclust.loading` opens them."""
