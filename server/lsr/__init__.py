"""LSR writes Python functions that pass your tests, with a local model."""

__version__ = "0.1.0"
