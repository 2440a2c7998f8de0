"""Prefixes in, likeliest next tokens out. Nothing here knows of the search."""
