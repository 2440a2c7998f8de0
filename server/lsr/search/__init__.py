"""Every decision about what to write next. No I/O, no clock, and one source of randomness."""
