"""Which of the collected tests a run takes."""

from __future__ import annotations

import os

from lsr_sandbox.messages import Collect, Context
from lsr_sandbox.runners.cases import Case


def choose(cases: list[Case], collect: Collect) -> list[Case]:
    """The wanted tests and their context, in the order of collection."""
    if collect["keys"] is None:
        return cases
    keys = set(collect["keys"])
    chosen: list[Case] = []
    # For each file with a wanted test further on, what such tests share.
    needed: dict[str, set[str]] = {}
    for case in reversed(cases):
        case.is_context = keys.isdisjoint(_names_of(case))
        if not case.is_context or _gives_context(case, collect["context"], needed):
            needed.setdefault(case.path, set()).update(case.shares)
            chosen.append(case)
    return chosen[::-1]


def _gives_context(case: Case, context: Context, needed: dict[str, set[str]]) -> bool:
    if context == "all":
        return bool(needed)
    if context == "file":
        return case.path in needed
    return context == "shared" and not case.shares.isdisjoint(needed.get(case.path, ()))


def wanted(cases: list[Case], collect: Collect) -> list[Case]:
    return without(choose(cases, collect), collect["exclude"])


def without(cases: list[Case], names: list[str]) -> list[Case]:
    if not names:
        return cases
    excluded = set(names)
    return [case for case in cases if excluded.isdisjoint(_names_of(case))]


def _names_of(case: Case) -> list[str]:
    """Each name that selects a case: its id, its function, its classes, its file and folders."""
    parts = case.key.split("::")
    folders = parts[0].split("/")
    return [
        case.id,
        *("::".join(parts[:end]) for end in range(1, len(parts) + 1)),
        *("/".join(folders[:end]) for end in range(1, len(folders))),
    ]


def pytest_arguments(collect: Collect, root: str) -> list[str]:
    return list(dict.fromkeys(pytest_argument(each, root) for each in collect["arguments"]))


def pytest_argument(argument: str, root: str) -> str:
    """A path that pytest accepts for this one: it takes a bracket for a test's parameters."""
    relative = os.path.relpath(argument, root)
    while "[" in relative:
        relative = os.path.dirname(relative)
    return os.path.join(os.curdir, relative)
