"""Which tests exercise a function."""
