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

# Which earlier tests run with a chosen one, the fewest first.
CONTEXTS: tuple[Context, ...] = ("", "shared", "file", "all")
# How candidates meet the chosen tests: instrumented, in a plain run, or in one of the whole suite.
Way = Literal["instrumented", "plain", "whole"]


@dataclass(frozen=True)
class Confirmed:
    """A pass, and what it rests on."""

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
    # A run of the whole suite has shown that no other test calls the present body.
    has_all_callers: bool = False
    # From confirmations: the keys of tests that have called the function.
    callers: dict[str, None] = field(default_factory=dict)
    # The signatures of other tests' failures that another body has shown too.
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


@dataclass(frozen=True)
class _Findings:
    basis: Basis
    function: Function
    relevant: RelevantTests


class Memory:
    """The latest findings, for checks and searches alike.

    They outlive an edit of the body, and a change to a file that is neither code nor configuration.
    """

    def __init__(self) -> None:
        self._known: _Findings | None = None

    def keep(self, basis: Basis, function: Function, relevant: RelevantTests) -> None:
        self._known = _Findings(basis, function, relevant)

    def forget(self) -> None:
        self._known = None

    def recall(self, basis: Basis, function: Function) -> RelevantTests | None:
        known = self._known
        if known is None:
            return None
        changes = basis.changes_beside_target(known.basis)
        if changes is None or _surroundings(known.function) != _surroundings(function):
            return None
        relevant = known.relevant
        if _is_fragile(relevant) or any(_may_alter_the_choice(path, relevant) for path in changes):
            return None
        if changes:
            relevant = dataclasses.replace(relevant, confirmed=None, alike=set())
        return _with_exclusions(relevant, known.basis.exclude, basis.exclude)


def _is_fragile(relevant: RelevantTests) -> bool:
    """The remedy for a blocker or a skip, such as a package or a data file, is not in sight."""
    has_a_caller = any(case.get("called") for case in relevant.cases)
    return bool(relevant.blockers) or relevant.called_at_import or not has_a_caller


def _may_alter_the_choice(changed: Path, relevant: RelevantTests) -> bool:
    is_code = changed.suffix == ".py"
    return is_code or changed.name in CONFIG_FILES or changed in relevant.filter.files


def _with_exclusions(
    relevant: RelevantTests, before: tuple[str, ...], now: tuple[str, ...]
) -> RelevantTests | None:
    """None unless the only difference is that some known tests are now left out too."""
    added = tuple(name for name in now if name not in before)
    known = {*(relevant.filter.keys or ()), *relevant.callers}
    if not set(before) <= set(now) or not set(added) <= known:
        return None
    return relevant.without(added) if added else relevant


def _surroundings(function: Function) -> tuple[str, str, bool]:
    """The file without the body. A stub's examples count as tests, where a body's may not."""
    text = function.module.text
    start, end = function.span
    return text[:start], text[end:], function.is_stub and ">>>" in function.docstring
