"""What has been learned about a function's tests, and for how long that holds."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lsr.core.errors import LsrError
from lsr.core.ids import is_within
from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.basis import Basis
from lsr.judge.run.runner import TestFilter
from lsr.source.function import Function
from lsr.workspace.pytest_config import CONFIG_FILES
from lsr_sandbox.messages import CaseRecord, Context

CONTEXTS: tuple[Context, ...] = ("", "shared", "file", "all")
# How candidates meet the chosen tests: instrumented, in a plain run, or in one of the whole suite.
Way = Literal["instrumented", "plain", "whole"]


@dataclass(frozen=True)
class Confirmed:
    texts: dict[str, str]  # Those that were laid over the files.
    # The data files that the suite read. Some may lie where no basis looks.
    stamps: dict[Path, object]
    verdict: Verdict


@dataclass
class RelevantTests:
    """The tests that each candidate meets. Confirming a pass may add to them."""

    filter: TestFilter
    # The cases seen at discovery, with their results under the tripwire.
    cases: list[CaseRecord]
    exclude: tuple[str, ...]
    # The tests that the user has named, if any. Then they are the whole suite too.
    given: TestFilter | None
    way: Way = "instrumented"
    # For a stub whose tests take it for an async generator: a body that makes it one.
    stand_in: Program | None = None
    called_at_import: bool = False
    blockers: list[LsrError] = field(default_factory=list)
    set_aside: tuple[NotRun, ...] = ()
    global_names: frozenset[str] = frozenset()
    idle_exclusions: list[str] = field(default_factory=list)
    # For tests that have joined, and are known to need more than `test_timeout`.
    deadlines: dict[str, float] = field(default_factory=dict)
    # The keys of all tests that ended in time at discovery, and whether it ran every test.
    quick: set[str] = field(default_factory=set)
    has_seen_all: bool = False
    # From confirmations: the keys of tests that have called the function.
    callers: dict[str, None] = field(default_factory=dict)
    # Failures of other tests that another body has shown too.
    alike: set[object] = field(default_factory=set)
    # Whether the suite takes too long for a second look at a failure.
    is_slow: bool = False
    # The keys of tests that have failed just the same after all the tests before them.
    need_no_earlier_tests: set[str] = field(default_factory=set)
    confirmed: Confirmed | None = None

    @property
    def known_callers(self) -> set[str]:
        return {*self.callers, *(case["key"] for case in self.cases if case.get("called"))}

    def widened(self, context: Context, more: Iterable[CaseRecord] = ()) -> TestFilter:
        """The filter with this context, and with more tests."""
        more = list(more)
        known = self.filter
        ids = {each["id"] for each in more}
        return dataclasses.replace(
            known,
            files=tuple(sorted({*known.files, *(Path(each["path"]) for each in more)})),
            keys=tuple(dict.fromkeys([*(known.keys or ()), *(each["key"] for each in more)])),
            exclude=tuple(name for name in known.exclude if name not in ids),
            whole=context == "all",
            context=context,
        )

    def without(self, names: tuple[str, ...]) -> "RelevantTests | None":
        """As if these had been left out from the start. None if no test remains."""
        keys = tuple(key for key in self.filter.keys or () if not is_within(key, names))
        cases = [case for case in self.cases if not is_within(case["id"], names)]
        if not any(case.get("called") for case in cases):
            return None
        wanted = dataclasses.replace(self.filter, keys=keys, exclude=self.filter.exclude + names)
        return dataclasses.replace(
            self, filter=wanted, cases=cases, exclude=self.exclude + names, confirmed=None
        )


class Memory:
    """The latest findings, for checks and searches alike.

    They outlive an edit of the body, and a change to a file that is neither code nor configuration.
    """

    def __init__(self) -> None:
        self._known: tuple[Basis, Function, RelevantTests] | None = None

    def keep(self, basis: Basis, function: Function, relevant: RelevantTests) -> None:
        self._known = basis, function, relevant

    def forget(self) -> None:
        self._known = None

    def recall(self, basis: Basis, function: Function) -> RelevantTests | None:
        if self._known is None:
            return None
        before, old, relevant = self._known
        changes = basis.changes_beside_target(before)
        if changes is None or _surroundings(old) != _surroundings(function):
            return None
        if any(p.suffix == ".py" or p.name in CONFIG_FILES for p in changes):
            return None
        # The remedy for a blocker or a skip, such as a package or a data file, is not in sight.
        is_fragile = relevant.blockers or relevant.called_at_import
        if is_fragile or changes & {*relevant.filter.files} or not relevant.without(()):
            return None
        if changes:
            relevant = dataclasses.replace(relevant, confirmed=None, alike=set())
        more = tuple(name for name in basis.exclude if name not in before.exclude)
        known = [*(relevant.filter.keys or ()), *relevant.callers]
        if set(before.exclude) - set(basis.exclude) or not set(more) <= set(known):
            return None
        return relevant.without(more) if more else relevant


def _surroundings(function: Function) -> tuple[str, str, bool]:
    """The file without the body. A stub's examples count as tests, where a body's may not."""
    text = function.module.text
    (start, end) = function.span
    return text[:start], text[end:], function.is_stub and ">>>" in function.docstring
