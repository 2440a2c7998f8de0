"""Gathers what `decide` needs to know of a body, with further runs where it must."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lsr.core.ids import TestId, is_within
from lsr.core.verdict import NotRun, Program, Verdict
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
from lsr.judge.confirm.plain import reasons_for
from lsr.judge.confirm.plain_results import PlainRun
from lsr.judge.confirm.runs import Runs, Shared
from lsr.judge.confirm.seeds import failure_under_another_seed
from lsr.judge.run.outcomes import has_failed, signature
from lsr.judge.run.runner import TestFilter
from lsr.judge.run.suite import Suite
from lsr.judge.select.bearing import Ties
from lsr.judge.select.blockers import explained
from lsr.judge.select.findings import Confirmed
from lsr.workspace.files import stamp_of
from lsr_sandbox.messages import CaseRecord, Report


class Confirmation:
    def __init__(self, suite: Suite, program: Program | None, shared: Shared | None = None) -> None:
        """None is the present body."""
        self._suite = suite
        self._program = program
        self._relevant = suite.relevant
        self._runs = Runs(suite, program, shared)
        # Once there is a verdict: the plain run's results, and those that speak against the body.
        self.results: list[CaseRecord] = []
        self.blaming: list[CaseRecord] = []

    @property
    def remembered(self) -> Verdict | None:
        """The pass of this very body, if nothing that the suite has read has changed since."""
        known = self._relevant.confirmed
        if known is None or known.texts != self._runs.texts:
            return None
        is_fresh = all(stamp_of(path) == stamp for path, stamp in known.stamps.items())
        return known.verdict if is_fresh else None

    def verdict(self) -> Verdict:
        plain, watched = self._runs.whole_suite()
        verdict = self._weighed(plain, watched)
        if verdict.is_pass and (refuted := self._under_other_seeds(plain, watched)):
            verdict = refuted
        verdict = replace(verdict, hidden_variables=tuple(dict.fromkeys(plain.variables)))
        self._relevant.confirmed = None
        if verdict.is_pass:
            stamps: dict[Path, object] = {path: stamp_of(path) for path in plain.opened}
            self._relevant.confirmed = Confirmed(self._runs.texts, stamps, verdict)
        return verdict

    def _weighed(self, plain: PlainRun, watched: Report) -> Verdict:
        self.results = [*plain.results, *self._own_examples(plain, watched)]
        tests = self._observed(watched)
        pairs = zip(self.results, tests, strict=True)
        self.blaming = [result for result, seen in pairs if _blames_the_body(seen)]
        missing = [*self._never_run(plain, watched), *self._run_without_a_variable(plain)]
        observations = Observations(tests, missing, plain.complaint)
        if plain.complaint and not self.blaming:
            anyway = self._may_complain_anyway(plain)
            observations = replace(observations, complains_without_the_body=anyway)
        verdict = decide(observations)
        verdict = replace(verdict, not_run=(*verdict.not_run, *self._relevant.set_aside))
        return self._suite.refuse_if_uncalled(verdict, self.results, watched)

    def _observed(self, watched: Report) -> list[Observed]:
        """One for each result. Further runs are made only while no test blames the body."""
        results = self.results
        observer = Observer(
            self._suite,
            watched,
            lambda: self._runs.with_a_tripwire(self._troubled),
            is_new_body=self._runs.is_new_body,
        )
        tests = observer.observed(results)
        self._relevant.callers |= dict.fromkeys(each["key"] for each in results if each["called"])
        if not any(map(_blames_the_body, tests)):
            tests = list(map(self._without_the_body, results, tests))
        if not any(map(_blames_the_body, tests)):
            tests = list(map(self._on_a_second_run, results, tests))
        return tests

    def _under_other_seeds(self, plain: PlainRun, watched: Report) -> Verdict | None:
        """None if the function's tests pass under those too."""
        passed = [each for each in self.results if each["called"] and each["outcome"] == "passed"]
        failure = failure_under_another_seed(self._suite, self._program, passed, self._runs)
        if failure is None:
            return None
        results = [failure if each["id"] == failure["id"] else each for each in self.results]
        verdict = self._weighed(replace(plain, results=results), watched)
        self.blaming = []  # The chosen tests cannot show this, however they are run.
        return verdict

    def _own_examples(self, plain: PlainRun, watched: Report) -> list[CaseRecord]:
        """The docstring's, unless the project's command has run them."""
        if not self._relevant.filter.docstring:
            return []
        own = [each.copy() for each in watched["results"] if "held" in each]
        if self._relevant.way != "instrumented" or any(map(has_failed, own)):
            own = self._runs.with_the_body(TestFilter((), docstring=True)).results
        collected = {each["id"] for each in plain.results}
        return [each for each in own if each["id"] not in collected]

    def _without_the_body(self, result: CaseRecord, seen: Observed) -> Observed:
        """Adds how a failing test ends when the function has another body."""
        if seen.test.outcome in ("passed", "skipped"):
            return seen
        may_have_passed = seen.bearing is Bearing.CALLS and not self._suite.function.is_stub
        is_known = signature(result) in self._relevant.alike
        if is_known or (seen.waits is Waits.SURELY and not may_have_passed):
            return replace(seen, without_the_body=Otherwise.ALIKE)
        ending = compared(result, self._runs.without_the_body())
        if ending is Otherwise.OTHER_VALUES and self._suite.function.name == "__repr__":
            ending = Otherwise.ALIKE  # It words the message of any test that shows such an object.
        if ending is Otherwise.ALIKE:
            self._relevant.alike.add(signature(result))
        return replace(seen, without_the_body=ending)

    def _on_a_second_run(self, result: CaseRecord, seen: Observed) -> Observed:
        """Adds how a failing test ends with this body again, if its fate depends on that."""
        is_settled = seen.without_the_body in (Otherwise.UNKNOWN, Otherwise.ALIKE)
        if is_settled or fate_of(seen) is not Fate.GIVES_NO_VERDICT:
            return seen
        return replace(seen, on_a_second_run=compared(result, self._runs.once_more()))

    def _may_complain_anyway(self, plain: PlainRun) -> bool:
        """Whether the command's complaint may have nothing to do with the body."""
        other = self._runs.without_the_body()
        # Failing tests hide any complaint but a hook's veto.
        would_show = plain.is_vetoed or other.is_green
        return bool(other.complaint) or not would_show

    @functools.cached_property
    def _troubled(self) -> TestFilter:
        """The files with a failure, and those whose tests are known to call the function."""
        files = {Path(each["path"]) for each in self.results if has_failed(each) or each["called"]}
        files.update(self._relevant.filter.files)
        is_all = files >= set(self._suite.runner.index.test_files)
        if is_all or not all(map(Path.is_file, files)):
            return self._suite.own_tests
        return replace(self._suite.own_tests, files=tuple(sorted(files)), whole=False)

    def _never_run(self, plain: PlainRun, watched: Report) -> Iterator[NotRun]:
        yield from reasons_for(plain, self._suite.runner)
        if self._suite.runner.siblings is None:
            yield NotRun("..", "The repository is too large to search for tests; name the tests.")
        if not plain.unfinished:
            yield from self._callers_left_out(watched)

    def _callers_left_out(self, watched: Report) -> Iterator[NotRun]:
        """Tests that call the function in the watched run, and are not in the plain one."""
        known = {each["key"] for each in self.results}
        unloaded = [key for key in known if not TestId(key).name]
        if "." in unloaded:
            return
        for each in watched["results"]:
            is_accounted_for = each["key"] in known or is_within(each["key"], unloaded)
            if each.get("called") and not is_accounted_for:
                yield NotRun(each["id"], "The project's command did not run it; name the tests.")

    def _run_without_a_variable(self, plain: PlainRun) -> Iterator[NotRun]:
        """Test code that looks one up may check less without it."""
        runner = self._suite.runner
        ties = Ties(runner.index, runner.path, runner.function)
        for name, file in dict.fromkeys(plain.asked_in):
            path = Path(file)
            is_of_a_test = not runner.index.is_code(path) and ties.may_reach(path, "")
            if is_of_a_test and runner.worker.withholds(name):
                failure = CaseRecord(message="It may check less here", variables=[name])
                yield NotRun(runner.workspace.relative(path), explained(failure))


def _blames_the_body(seen: Observed) -> bool:
    return fate_of(seen) is Fate.BLAMES_THE_BODY
