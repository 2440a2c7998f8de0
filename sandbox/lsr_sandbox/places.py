"""Whose file is this: the sandbox's, the workspace's or a library's?"""

from __future__ import annotations

import ast

from lsr_sandbox.unpatched import os

PACKAGE_FOLDER = os.path.dirname(__file__)
_STANDARD_LIBRARY = os.path.dirname(ast.__file__)


def is_of_a_library(path: str) -> bool:
    """Or of no file at all, as for generated code."""
    return path.startswith((_STANDARD_LIBRARY, "<")) or "site-packages" in path


def is_in_workspace(path: str, root: str) -> bool:
    """An environment that lies inside the workspace is no part of it."""
    return path.startswith(root) and "site-packages" not in path


def relative(path: str, root: str) -> str:
    """As it is spelled in a test's id."""
    return os.path.relpath(path, root).replace(os.sep, "/")
