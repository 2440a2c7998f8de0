"""Marks for tests that only some systems can run."""

import os

import pytest


def posix_only(needed):
    return pytest.mark.skipif(os.name != "posix", reason=f"It needs {needed}.")
