"""Puts what a plain run and an instrumented one have shown of each test side by side."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lsr.judge.confirm.decide import Bearing, Observed, Otherwise, Waits
from lsr.judge.confirm.plain import PlainRun
from lsr.judge.run.outcomes import Outcomes, as_test_result, has_failed, kind_of_ending, signature
from lsr.judge.run.suite import ESCAPED, Suite
from lsr.judge.select.bearing import Ties
from lsr_sandbox.messages import CaseRecord, Report

_STRICT_MARK = "It passes now, so its strict xfail mark fails the run; remove the mark."
_STUB_FACTS = ("stubs", "helpers", "steered_to", "stopped_by")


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
        self._callers: list[CaseRecord] = []

    def observed(self, results: list[CaseRecord]) -> list[Observed]:
        """In the order in which they ran."""
        for result in results:
            self._complete(result)
        # Settling rewords a test that waits, and these must stay comparable with other runs.
        settled = [result.copy() for result in results]
        self._suite.runner.waiting.settle(settled)
        return [self._observed(*pair) for pair in zip(results, settled, strict=True)]

    def _complete(self, result: CaseRecord) -> None:
        """With what only an instrumented run can know, as far as that run is to be trusted."""
        watched = self._watched.of(result)
        is_alike = watched is not None and (
            kind_of_ending(watched) == kind_of_ending(result) or bool(watched.get("waits_for"))
        )
        if watched:
            result["called"] = bool(result.get("called") or watched.get("called"))
            result["shares"] = watched["shares"]
        if watched and is_alike:
            result.update({name: watched[name] for name in _STUB_FACTS if name in watched})  # type: ignore[typeddict-item, literal-required]
        if self._suite.relevant.way != "instrumented" or not watched:
            result["called"] |= result["key"] in self._suite.relevant.known_callers
        is_a_test = "::" in result["id"]
        if result["outcome"] == "failed" and is_a_test and not (result["called"] or is_alike):
            tripped = self._tripped().outcomes.of(result)
            result["called"] = bool(tripped and tripped["called"])

    def _observed(self, result: CaseRecord, settled: CaseRecord) -> Observed:
        waits = Waits.NO
        if "may_not_wait" in settled:
            waits = Waits.PERHAPS if settled["may_not_wait"] else Waits.SURELY
        test = as_test_result(settled)
        if waits is not Waits.NO:
            test = replace(test, outcome="failed")
        doubt = ESCAPED if result.get("escaped") else ""
        if test.is_xfail and result.get("is_red"):
            doubt = _STRICT_MARK
        if result.get("escaped"):  # It has tested the file on disk, whatever its outcome.
            test = replace(test, outcome="passed")
        is_plain_pass = test.outcome == "passed" and not doubt
        seen = Observed(
            test,
            self._bearing_of_a_pass(result) if is_plain_pass else self._bearing(result),
            is_cut_short=_is_cut_short(result),
            doubt=doubt,
            is_skipped_by_the_body=self._is_skipped_by_the_body(result),
            waits=waits,
        )
        if result["called"]:
            self._callers.append(result)
        return seen

    def _bearing_of_a_pass(self, result: CaseRecord) -> Bearing:
        if result["called"]:
            return Bearing.CALLS
        return Bearing.SEES_ITS_WORK if self._is_chosen(result) else Bearing.NONE

    def _bearing(self, result: CaseRecord) -> Bearing:
        if result["called"]:
            return Bearing.CALLS
        place = place_of(result)
        is_broken = result.get("error") in ("ModuleNotFoundError", "NotImplementedError")
        if has_failed(result) and place[1] and not is_broken:
            sharing = [each for each in self._callers if self._may_share(each, result)]
            idle = [each for each in sharing if self._ties.checks_nothing(*place_of(each))]
            if any(each["path"] == result["path"] for each in idle):
                return Bearing.CHECKS_ITS_WORK
            if idle or self._ties.inspects(*place):
                return Bearing.SEES_ITS_WORK
        may_reach = bool(result.get("escaped")) or self._ties.may_reach(*place)
        sees_an_import = self._importers and (may_reach or place[0] in self._importers)
        if self._is_chosen(result) or (sees_an_import and has_failed(result)):
            return Bearing.SEES_ITS_WORK
        return Bearing.MAY_REACH if may_reach else Bearing.NONE

    def _is_chosen(self, result: CaseRecord) -> bool:
        wanted = self._suite.relevant.filter
        names = result["id"], result["key"], result["key"].partition("::")[0]
        return result["id"] not in wanted.exclude and not set(names).isdisjoint(wanted.keys or ())

    def _may_share(self, caller: CaseRecord, test: CaseRecord) -> bool:
        if {*caller.get("shares", ())} & {*test.get("shares", ())}:
            return True
        return self._ties.uses_state(*place_of(test)) or self._ties.looks_outside(*place_of(test))

    def _is_skipped_by_the_body(self, result: CaseRecord) -> bool:
        if result["outcome"] != "skipped" or not self._is_new_body:
            return False
        if self._importers and self._ties.is_marked_by_the_result(*place_of(result)):
            return True
        path, line, _ = result.get("origin", ("", 0, ""))
        return bool(result["called"] and path) and self._ties.skips_by_the_result(Path(path), line)


def place_of(result: CaseRecord) -> tuple[Path, str]:
    return Path(result["path"]), result["key"].partition("::")[2]


def _is_cut_short(result: CaseRecord) -> bool:
    is_unloaded = "::" not in result["id"] and has_failed(result)
    return is_unloaded or bool(result.get("refusal")) or result["outcome"] in ("timeout", "crashed")


def compared(result: CaseRecord, other: PlainRun) -> Otherwise:
    """How a failure ends in another run."""
    if (then := other.outcomes.of(result)) is None:
        if other.is_out_of_time or Outcomes(other.unfinished).of(result):
            return Otherwise.UNKNOWN
        return Otherwise.OTHER_FAILURE if "::" in result["id"] else Otherwise.PASSES
    if not (then.get("is_red") or has_failed(then)):
        return Otherwise.PASSES
    if signature(then) == signature(result):
        return Otherwise.ALIKE
    is_same_kind = kind_of_ending(then) == kind_of_ending(result)
    return Otherwise.OTHER_VALUES if is_same_kind else Otherwise.OTHER_FAILURE
