"""Looking at the user's values runs the user's code: a `__repr__`, a property, a constructor."""

from __future__ import annotations

import contextlib


def ignoring_its_errors() -> contextlib.suppress:
    """That code may raise anything, and a value that cannot be looked at must not fail a test."""
    return contextlib.suppress(Exception)
