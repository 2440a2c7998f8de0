"""Puts what a plain run and a watched one have shown of each test side by side."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lsr.core.ids import TestId
from lsr.judge.confirm.decide import Bearing, Observed, Otherwise, Waits
from lsr.judge.confirm.plain_results import PlainRun, is_a_test
from lsr.judge.run.outcomes import Outcomes, as_test_result, has_failed, kind_of_ending, signature
from lsr.judge.run.suite import ESCAPED, Suite
from lsr.judge.select.bearing import Ties, place_of
from lsr_sandbox.messages import CaseRecord, Report

_STRICT_MARK = "It passes now, so its strict xfail mark fails the run; remove the mark."
# A test that fails with one of these would fail whatever the function had left behind.
_OWN_ERRORS = ("ModuleNotFoundError", "NotImplementedError")


class Observer:
    def __init__(
        self, suite: Suite, watched: Report, tripped: Callable[[], PlainRun], *, is_new_body: bool
    ) -> None:
        """`tripped` gives a plain run with a tripwire for a body, and is called only if needed."""
        runner = suite.runner
        self._suite = suite
        self._tripped = tripped
        self._is_new_body = is_new_body
        self._ties = Ties(runner.index, runner.path, runner.function)
        self._watched = Outcomes(watched["results"])
        self._importers = {Path(path) for path, _ in watched.get("import_callers", ())}
        # The tests so far that have called the function.
        self._callers: list[CaseRecord] = []

    def observed(self, results: list[CaseRecord]) -> list[Observed]:
        """In the order in which they ran."""
        for result in results:
            self._complete(result)
        # Settling rewords a test that waits, and these must stay comparable with other runs.
        settled = [result.copy() for result in results]
        self._suite.runner.waiting.settle(settled)
        observed = []
        for result, as_settled in zip(results, settled, strict=True):
            observed.append(self._observed(result, as_settled))
            if result["called"]:
                self._callers.append(result)
        return observed

    def _complete(self, result: CaseRecord) -> None:
        """With what only an instrumented run can know, as far as that run is to be trusted."""
        relevant = self._suite.relevant
        watched = self._watched.of(result)
        runs_agree = False
        if watched:
            result["called"] = bool(result.get("called") or watched.get("called"))
            result["shares"] = watched["shares"]
            ends_alike = kind_of_ending(watched) == kind_of_ending(result)
            runs_agree = ends_alike or bool(watched.get("waits_for"))
            if runs_agree:
                _copy_what_it_shows_of_stubs(watched, result)
        is_trusted = relevant.way == "instrumented" and watched
        if not is_trusted and result["key"] in relevant.known_callers:
            result["called"] = True
        is_unexplained = result["outcome"] == "failed" and not (result["called"] or runs_agree)
        if is_unexplained and is_a_test(result):
            tripped = self._tripped().outcomes.of(result)
            result["called"] = bool(tripped and tripped["called"])

    def _observed(self, result: CaseRecord, settled: CaseRecord) -> Observed:
        waits = _waits(settled)
        test = as_test_result(settled)
        if waits is not Waits.NO:
            test = replace(test, outcome="failed")
        doubt = ""
        if result.get("escaped"):  # It has tested the file on disk, whatever its outcome.
            test = replace(test, outcome="passed")
            doubt = ESCAPED
        if test.is_xfail and result.get("is_red"):
            doubt = _STRICT_MARK
        is_plain_pass = test.outcome == "passed" and not doubt
        return Observed(
            test,
            self._bearing_of_a_pass(result) if is_plain_pass else self._bearing(result),
            is_cut_short=_is_cut_short(result),
            doubt=doubt,
            is_skipped_by_the_body=self._is_skipped_by_the_body(result),
            waits=waits,
        )

    def _bearing_of_a_pass(self, result: CaseRecord) -> Bearing:
        if result["called"]:
            return Bearing.CALLS
        return Bearing.SEES_ITS_WORK if self._is_chosen(result) else Bearing.NONE

    def _bearing(self, result: CaseRecord) -> Bearing:
        if result["called"]:
            return Bearing.CALLS
        file, name = place_of(result)
        if has_failed(result) and name and result.get("error") not in _OWN_ERRORS:
            unchecked = self._unchecked_calls_before(result)
            if any(caller["path"] == result["path"] for caller in unchecked):
                return Bearing.CHECKS_ITS_WORK
            if unchecked or self._ties.inspects(file, name):
                return Bearing.SEES_ITS_WORK
        may_reach = bool(result.get("escaped")) or self._ties.may_reach(file, name)
        sees_an_import = bool(self._importers) and (may_reach or file in self._importers)
        if self._is_chosen(result) or (sees_an_import and has_failed(result)):
            return Bearing.SEES_ITS_WORK
        return Bearing.MAY_REACH if may_reach else Bearing.NONE

    def _unchecked_calls_before(self, result: CaseRecord) -> list[CaseRecord]:
        """Earlier tests that call the function, assert nothing, and may share state with it."""
        sharing = (caller for caller in self._callers if self._may_share(caller, result))
        return [caller for caller in sharing if self._ties.checks_nothing(*place_of(caller))]

    def _is_chosen(self, result: CaseRecord) -> bool:
        wanted = self._suite.relevant.filter
        names = {result["id"], result["key"], TestId(result["key"]).file}
        return result["id"] not in wanted.exclude and not names.isdisjoint(wanted.keys or ())

    def _may_share(self, caller: CaseRecord, test: CaseRecord) -> bool:
        if not set(caller.get("shares", ())).isdisjoint(test.get("shares", ())):
            return True
        file, name = place_of(test)
        return self._ties.uses_state(file, name) or self._ties.looks_outside(file, name)

    def _is_skipped_by_the_body(self, result: CaseRecord) -> bool:
        if result["outcome"] != "skipped" or not self._is_new_body:
            return False
        if self._importers and self._ties.is_marked_by_the_result(*place_of(result)):
            return True
        path, line, _ = result.get("origin", ("", 0, ""))
        return bool(result["called"] and path) and self._ties.skips_by_the_result(Path(path), line)


def _copy_what_it_shows_of_stubs(watched: CaseRecord, result: CaseRecord) -> None:
    for name in ("stubs", "helpers", "steered_to"):
        if name in watched:
            result[name] = watched[name]
    if "stopped_by" in watched:
        result["stopped_by"] = watched["stopped_by"]


def _waits(settled: CaseRecord) -> Waits:
    if "may_not_wait" not in settled:
        return Waits.NO
    return Waits.PERHAPS if settled["may_not_wait"] else Waits.SURELY


def _is_cut_short(result: CaseRecord) -> bool:
    is_unloaded = has_failed(result) and not is_a_test(result)
    return is_unloaded or bool(result.get("refusal")) or result["outcome"] in ("timeout", "crashed")


def compared(result: CaseRecord, other: PlainRun) -> Otherwise:
    """How a failure ends in another run."""
    then = other.outcomes.of(result)
    if then is None:
        if other.is_out_of_time or Outcomes(other.unfinished).of(result):
            return Otherwise.UNKNOWN
        # A file that loads has no result of its own.
        return Otherwise.OTHER_FAILURE if is_a_test(result) else Otherwise.PASSES
    if not (then.get("is_red") or has_failed(then)):
        return Otherwise.PASSES
    if signature(then) == signature(result):
        return Otherwise.ALIKE
    is_same_kind = kind_of_ending(then) == kind_of_ending(result)
    return Otherwise.OTHER_VALUES if is_same_kind else Otherwise.OTHER_FAILURE
