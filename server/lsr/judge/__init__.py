"""Chooses and runs the tests of a function, and gives verdicts."""
