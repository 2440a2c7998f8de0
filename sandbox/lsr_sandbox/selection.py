"""Which of the collected tests a run takes."""

from __future__ import annotations

import os

from lsr_sandbox.cases import Case
from lsr_sandbox.messages import Collect


def choose(cases: list[Case], collect: Collect) -> list[Case]:
    """The wanted tests and their context, in the order of collection."""
    if collect["keys"] is None:
        return cases
    wanted = set(collect["keys"])
    context = collect["context"]
    chosen: list[Case] = []
    # For each file with a wanted test further on, what such tests share.
    needed: dict[str, set[str]] = {}
    for case in reversed(cases):
        case.is_context = wanted.isdisjoint(names_of(case))
        if case.is_context and not (
            (context == "all" and needed)
            or (context == "file" and case.path in needed)
            or (context == "shared" and case.shares & needed.get(case.path, set()))
        ):
            continue
        needed.setdefault(case.path, set()).update(case.shares)
        chosen.append(case)
    return chosen[::-1]


def wanted(cases: list[Case], collect: Collect) -> list[Case]:
    return without(choose(cases, collect), collect["exclude"])


def without(cases: list[Case], names: list[str]) -> list[Case]:
    excluded = set(names)
    return [case for case in cases if not excluded or excluded.isdisjoint(names_of(case))]


def names_of(case: Case) -> list[str]:
    """Each name that selects a case: its id, its function, its classes, its file and folders."""
    parts = case.key.split("::")
    folders = parts[0].split("/")
    return [
        case.id,
        *("::".join(parts[:end]) for end in range(1, len(parts) + 1)),
        *("/".join(folders[:end]) for end in range(1, len(folders))),
    ]


def spelled(argument: str, root: str) -> str:
    """A path that pytest accepts for this one: it takes a bracket for a test's parameters."""
    relative = os.path.relpath(argument, root)
    while "[" in relative:
        relative = os.path.dirname(relative)
    return os.path.join(os.curdir, relative)
