"""The calls that the tests leave open, and what a body gives for them."""
