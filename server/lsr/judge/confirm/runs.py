"""The runs that confirming one body may need. Each is made once, and only when it is asked for."""

from collections.abc import Collection
from concurrent.futures import Future, wait
from dataclasses import replace

from lsr.core.errors import Stopped
from lsr.core.verdict import Program
from lsr.judge.basis import Basis
from lsr.judge.confirm.plain import TRIPWIRE, PlainLimits, run_plainly
from lsr.judge.confirm.plain_results import PlainRun
from lsr.judge.confirm.watching import (
    can_watch_beside,
    hung_callers,
    watch_afterwards,
    watching_beside,
)
from lsr.judge.run.runner import TestFilter
from lsr.judge.run.suite import Suite
from lsr_sandbox.messages import CaseRecord, Report

_DOES_NOTHING = Program("return\n")
_POLL_SECONDS = 0.02
# The plain runs that several functions' confirmations share, by the texts that they ran on.
Shared = dict[object, PlainRun]


class SharedRuns:
    """A run serves another function only while the files on disk and the settings are the same."""

    def __init__(self) -> None:
        self._state: object = None
        self._runs: Shared = {}

    def on(self, basis: Basis) -> Shared:
        state = basis.version.stamps, basis.settings
        if state != self._state:
            self._state = state
            self._runs = {}
        return self._runs


class Runs:
    def __init__(self, suite: Suite, program: Program | None, shared: Shared | None) -> None:
        """None is the present body."""
        self._suite = suite
        self._program = program
        self._shared = shared
        self._made: dict[object, PlainRun] = {}
        self.texts = suite.runner.plain_texts(program)
        present = suite.function.body.strip()
        self.is_new_body = program is not None and program.body.strip() != present

    def whole_suite(self) -> tuple[PlainRun, Report]:
        """The plain run that decides, and the watched one that explains it."""
        if self._shared is None and can_watch_beside(self._suite):
            return self._side_by_side()
        if self._is_shared:
            plain = self._shared_run(self._suite.own_tests, self._suite.plain_limits())
        else:
            plain = self.with_the_body(self._suite.own_tests)
        return plain, watch_afterwards(self._suite, self._program, plain)

    def with_the_body(self, wanted: TestFilter) -> PlainRun:
        return self._run(wanted, self._program)

    def under_a_seed(self, wanted: TestFilter, seed: int, keys: Collection[str]) -> PlainRun:
        """At least up to the first failure of one of these tests."""
        limits = replace(self._suite.plain_limits(), hash_seed=str(seed))
        if self._is_shared and not wanted.docstring:
            return self._shared_run(replace(wanted, keys=None), limits)
        limits = replace(limits, until_failure_of=keys)
        return run_plainly(self._suite.runner, wanted, self._program, limits)

    def once_more(self) -> PlainRun:
        return self._run(self._suite.own_tests, self._program, attempt=2)

    def with_a_tripwire(self, wanted: TestFilter) -> PlainRun:
        return self._run(wanted, TRIPWIRE)

    def without_the_body(self) -> PlainRun:
        """With the present one, if that is another real body.

        It is the whole suite, since a part may fail alike only for lack of the rest.
        """
        wanted = self._suite.own_tests
        if self.is_new_body and not self._suite.function.is_stub:
            return self._run(wanted, None)
        if self._suite.relevant.called_at_import:  # A tripwire would keep the tests from loading.
            return self._run(wanted, _DOES_NOTHING)
        return self._run(wanted, TRIPWIRE)

    def _run(self, wanted: TestFilter, program: Program | None, attempt: int = 1) -> PlainRun:
        key = wanted, program, attempt
        if key not in self._made:
            limits = self._suite.plain_limits()
            self._made[key] = run_plainly(self._suite.runner, wanted, program, limits)
        return self._made[key]

    def _side_by_side(self) -> tuple[PlainRun, Report]:
        with watching_beside(self._suite, self._program) as watching:
            plain = self._unless_the_body_hangs(watching)
            while not wait([watching], timeout=_POLL_SECONDS).done:
                self._suite.runner.cancel.raise_if_set()
            return plain, watching.result()

    def _unless_the_body_hangs(self, watching: Future[Report]) -> PlainRun:
        """The plain run cannot tell an endless body from a slow test, and would wait long.

        So it is stopped once the watched run shows a hang, whose failure then takes its place.
        """
        runner = self._suite.runner
        cancel = runner.cancel
        runner.cancel = cancel.or_when(lambda: _has_hung(watching))
        try:
            return self.with_the_body(self._suite.own_tests)
        except Stopped:
            if cancel.is_set():
                raise
            results = watching.result()["results"]
            return PlainRun([each.copy() for each in results if each.get("called")])
        finally:
            runner.cancel = cancel

    @property
    def _is_shared(self) -> bool:
        return self._shared is not None and not self._suite.runner.siblings

    def _shared_run(self, wanted: TestFilter, limits: PlainLimits) -> PlainRun:
        """Another function's confirmation may have made it already."""
        assert self._shared is not None
        runner = self._suite.runner
        texts = frozenset(self.texts.items())
        key = runner.workspace.root, runner.command, wanted, texts, limits.hash_seed
        if key not in self._shared:
            self._shared[key] = run_plainly(runner, wanted, self._program, limits)
        run = self._shared[key]
        return replace(run, results=[_about_no_function(each) for each in run.results])


def _has_hung(watching: Future[Report]) -> bool:
    return watching.done() and not watching.exception() and bool(hung_callers(watching.result()))


def _about_no_function(result: CaseRecord) -> CaseRecord:
    """What a traceback has shown of one function does not hold for another."""
    neutral: CaseRecord = {**result, "called": False, "raised": ""}
    neutral.pop("raised_on", None)
    return neutral
