"""Runs the project's own command on a body, and gathers what `decide` needs to weigh the outcome."""

import functools
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path

from lsr.core.errors import Stopped
from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.blockers import explained
from lsr.judge.confirm.decide import (
    Bearing,
    Fate,
    Observations,
    Observed,
    Otherwise,
    Waits,
    decide,
    fate_of,
)
from lsr.judge.confirm.observing import Observer, compared
from lsr.judge.confirm.seeds import failure_under_another_seed
from lsr.judge.confirm.watching import (
    can_watch_beside,
    hung_callers,
    watch_afterwards,
    watching_beside,
)
from lsr.judge.findings import Confirmed
from lsr.judge.outcomes import Outcomes, has_failed, signature
from lsr.judge.plain import TRIPWIRE, PlainRun, reasons_for, run_plainly
from lsr.judge.runner import TestFilter
from lsr.judge.suite import Suite
from lsr.workspace.bearing import Ties
from lsr.workspace.files import stamp_of
from lsr_sandbox.messages import Report, Result

_DOES_NOTHING = Program("return\n")
# The plain runs that several functions' confirmations share, by the texts that they ran on.
Shared = dict[object, PlainRun]


class Confirmation:
    def __init__(self, suite: Suite, program: Program | None, shared: Shared | None = None) -> None:
        """None is the present body."""
        self._suite, self._program, self._shared = suite, program, shared
        self._runner, self._relevant = suite.runner, suite.relevant
        self._body = program.body if program else suite.function.body
        self._is_new_body = self._body.strip() != suite.function.body.strip()
        self._texts = self._runner.plain_texts(program)
        self._runs: dict[object, PlainRun] = {}
        # Once there is a verdict: the plain run's results, and those that speak against the body.
        self.results: list[Result] = []
        self.blaming: list[Result] = []

    @property
    def remembered(self) -> Verdict | None:
        """The pass of this very body, if nothing that the suite has read has changed since."""
        known = self._relevant.confirmed
        if known is None or known.texts != self._texts:
            return None
        is_fresh = all(stamp_of(path) == stamp for path, stamp in known.stamps.items())
        return known.verdict if is_fresh else None

    def verdict(self) -> Verdict:
        plain, watched = self._both_runs()
        verdict = self._weighed(plain, watched)
        passed = [each for each in self.results if each["called"] and each["outcome"] == "passed"]
        if verdict.is_pass and (
            failure := failure_under_another_seed(self._suite, self._program, passed)
        ):
            results = [failure if each["id"] == failure["id"] else each for each in self.results]
            verdict = self._weighed(replace(plain, results=results), watched)
            self.blaming = []  # The chosen tests cannot show this.
        stamps: dict[Path, object] = {path: stamp_of(path) for path in plain.opened}
        self._relevant.confirmed = (
            Confirmed(self._texts, stamps, verdict) if verdict.is_pass else None
        )
        return replace(verdict, hidden_variables=tuple(dict.fromkeys(plain.variables)))

    def _both_runs(self) -> tuple[PlainRun, Report]:
        suite, program = self._suite, self._program
        if self._shared is not None or not can_watch_beside(suite):
            plain = self._shared_run()
            return plain, watch_afterwards(suite, program, plain)
        should_stop = self._runner.should_stop
        with watching_beside(suite, program) as watching:
            self._runner.should_stop = lambda: should_stop() or _has_hung(watching)
            try:
                plain = self._run(suite.own_tests, program)
            except Stopped:
                if should_stop():
                    raise
                plain = PlainRun([each.copy() for each in watching.result()["results"]])
                plain.results = [each for each in plain.results if each.get("called")]
            finally:
                self._runner.should_stop = should_stop
            while not wait([watching], timeout=0.02).done:
                if should_stop():
                    raise Stopped
            return plain, watching.result()

    def _shared_run(self) -> PlainRun:
        wanted = self._suite.own_tests
        if self._shared is None or self._runner.siblings:
            return self._run(wanted, self._program)
        key = (
            self._runner.workspace.root,
            self._runner.command,
            wanted,
            *sorted(self._texts.items()),
        )
        if key not in self._shared:
            self._shared[key] = self._run(wanted, self._program)
        # What the run says of one function's frames does not hold for another's.
        run = self._shared[key]
        results: list[Result] = [{**each, "called": False} for each in run.results]
        for each in results:
            each.pop("raised_on", None)
        return replace(run, results=results)

    def _weighed(self, plain: PlainRun, watched: Report) -> Verdict:
        results = self.results = [*plain.results, *self._own_examples(plain, watched)]
        tripped = functools.cache(lambda: Outcomes(self._run(self._troubled, TRIPWIRE).results))
        observer = Observer(self._suite, watched, tripped, is_new_body=self._is_new_body)
        tests = observer.observed(results)
        self._relevant.callers |= dict.fromkeys(each["key"] for each in results if each["called"])
        for look_closer in (self._without_the_body, self._on_a_second_run):
            if not any(fate_of(each) is Fate.BLAMES_THE_BODY for each in tests):
                tests = [look_closer(*pair) for pair in zip(results, tests, strict=True)]
        pairs = zip(results, tests, strict=True)
        self.blaming = [result for result, seen in pairs if fate_of(seen) is Fate.BLAMES_THE_BODY]
        missing = list(self._missing(plain, watched, results))
        is_old = not plain.complaint or self._may_complain_anyway(plain)
        verdict = decide(Observations(tests, missing, plain.complaint, is_old))
        verdict = replace(verdict, not_run=(*verdict.not_run, *self._relevant.set_aside))
        return self._suite.refuse_if_uncalled(verdict, results, watched)

    def _own_examples(self, plain: PlainRun, watched: Report) -> list[Result]:
        """The docstring's, unless the project's command has run them."""
        if not self._relevant.filter.docstring:
            return []
        own = [each.copy() for each in watched["results"] if "held" in each]
        if self._relevant.way != "instrumented" or any(map(has_failed, own)):
            own = self._run(TestFilter((), docstring=True), self._program).results
        collected = {each["id"] for each in plain.results}
        return [each for each in own if each["id"] not in collected]

    def _without_the_body(self, result: Result, seen: Observed) -> Observed:
        if seen.test.outcome in ("passed", "skipped"):
            return seen
        could_not_pass = seen.bearing is not Bearing.CALLS or self._suite.function.is_stub
        if (seen.waits is Waits.SURELY and could_not_pass) or signature(
            result
        ) in self._relevant.alike:
            return replace(seen, without_the_body=Otherwise.ALIKE)
        # Most such failures are just the same in their own files, which are quicker to run.
        for wanted in (self._troubled, self._suite.own_tests):
            ending = self._compared(result, wanted, self._other_body)
            if ending is Otherwise.ALIKE:
                self._relevant.alike.add(signature(result))
                break
        return replace(seen, without_the_body=ending)

    def _on_a_second_run(self, result: Result, seen: Observed) -> Observed:
        if seen.without_the_body is not Otherwise.PASSES:
            return seen
        ending = self._compared(result, self._suite.own_tests, self._program, attempt=2)
        return replace(seen, on_a_second_run=ending)

    def _may_complain_anyway(self, plain: PlainRun) -> bool:
        """Beside failing tests, only a hook's veto shows."""
        other = self._run(self._suite.own_tests, self._other_body)
        return bool(other.complaint) or not (plain.is_vetoed or other.is_green)

    @property
    def _other_body(self) -> Program | None:
        """What to compare with: the present body (None) if that is another real one."""
        if self._is_new_body and not self._suite.function.is_stub:
            return None
        return _DOES_NOTHING if self._relevant.called_at_import else TRIPWIRE

    @functools.cached_property
    def _troubled(self) -> TestFilter:
        """The files with a failure, and those whose tests call the function."""
        files = {Path(each["path"]) for each in self.results if has_failed(each) or each["called"]}
        if not all(map(Path.is_file, files)):
            return self._suite.own_tests
        files.update(self._relevant.filter.files)
        return replace(self._suite.own_tests, files=tuple(sorted(files)), whole=False)

    def _missing(self, plain: PlainRun, watched: Report, results: list[Result]) -> Iterator[NotRun]:
        yield from reasons_for(plain, self._runner)
        if self._runner.siblings is None:
            yield NotRun("..", "The repository is too large to search for tests; name the tests.")
        known = {each["key"] for each in (*results, *plain.unfinished)}
        is_explained = plain.unfinished or any("::" not in each["id"] for each in results)
        for each in watched["results"]:
            if each.get("called") and each["key"] not in known and not is_explained:
                yield NotRun(
                    each["id"], "The project's test command did not run it; name the tests."
                )
        index, ties = (
            self._runner.index,
            Ties(self._runner.index, self._runner.path, self._suite.function),
        )
        for name, file in dict.fromkeys(plain.asked_in):
            path = Path(file)
            if (
                self._runner.worker.withholds(name)
                and not index.is_code(path)
                and ties.may_reach(path, "")
            ):
                failure = Result(message="It may check less here", variables=[name])
                yield NotRun(self._runner.workspace.relative(path), explained(failure))

    def _compared(
        self, result: Result, wanted: TestFilter, program: Program | None, attempt: int = 1
    ) -> Otherwise:
        run = self._run(wanted, program, attempt)
        return compared(result, run, Outcomes(run.results))

    def _run(self, wanted: TestFilter, program: Program | None, attempt: int = 1) -> PlainRun:
        """Each is made once."""
        key = wanted, program, attempt
        if key not in self._runs:
            self._runs[key] = run_plainly(self._runner, wanted, program, self._suite.plain_limits())
        return self._runs[key]


def _has_hung(watching: Future[Report]) -> bool:
    """Then the plain run, which cannot tell a slow test from an endless body, need not be awaited."""
    return watching.done() and not watching.exception() and bool(hung_callers(watching.result()))
