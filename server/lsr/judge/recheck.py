"""A second look at a failure: it may come from chance, or from earlier tests that were left out."""

import dataclasses
import time

from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.findings import CONTEXTS
from lsr.judge.outcomes import Outcomes, as_flaky, has_failed, with_flaky
from lsr.judge.suite import Suite
from lsr_sandbox.messages import Context, Result

# A failure must stay cheap, so a run that takes longer than this is given up.
_MOST_SECONDS = 2.0
# No order of tests makes these go away.
_SURE = ("NotImplementedError", "NameError")


def recheck(suite: Suite, program: Program | None) -> tuple[Verdict, list[NotRun]]:
    """The chosen tests' verdict on a new import, and those that proved flaky."""
    relevant, began = suite.relevant, time.monotonic()
    if error := suite.compile_error(program):
        return suite.all_failed(error), []
    report = suite.runner.fresh(relevant.filter, program, suite.limits())
    verdict, is_quick = suite.verdict(report), time.monotonic() - began < _MOST_SECONDS
    counted = [result for result in report["results"] if not result["is_context"]]
    doubtful = [r for r in counted if r["outcome"] == "failed" and r.get("raised") not in _SURE]
    if not (doubtful and report["end"] == "done"):
        return verdict, []
    contexts = () if relevant.is_given else CONTEXTS[CONTEXTS.index(relevant.filter.context) + 1 :]
    wider = next(((c, run) for c in contexts[::-1] if (run := _run(suite, program, c))), None)
    if (wider and all(map(wider[1].repeats, counted))) or not (wider or is_quick):
        return verdict, []
    again = Outcomes(suite.runner.fresh(relevant.filter, program, suite.limits()))
    if flaky := _flaky(suite, program, counted, again):
        return with_flaky(verdict, flaky, program.body if program else suite.function.body), flaky
    if not (wider and all(map(again.repeats, counted))):  # Or only the wording varies.
        wider = wider if wider and any(_has_flipped(r, wider[1]) for r in counted) else None
    if wider is None:
        return verdict, []
    context, run = wider
    if context == "all" and "file" in contexts and (narrower := _run(suite, program, "file")):
        results = (each for each in run.report["results"] if not each["is_context"])
        context, run = ("file", narrower) if all(map(narrower.repeats, results)) else wider
    relevant.filter = relevant.widened(context)
    return suite.verdict(run.report), []


def _flaky(
    suite: Suite, program: Program | None, results: list[Result], again: Outcomes
) -> list[NotRun]:
    """Where one test is flaky others may be, so those that still fail get more runs."""
    found: dict[str, NotRun] = {}
    for is_last in (False, False, True):
        flipped = (each for each in results if _has_flipped(each, again))
        found |= {each["id"]: as_flaky(each, again.of(each)) for each in flipped}
        if is_last or not found or all(r["id"] in found for r in results if has_failed(r)):
            break
        again = Outcomes(suite.runner.fresh(suite.relevant.filter, program, suite.limits()))
    return list(found.values())


def _has_flipped(result: Result, other: Outcomes) -> bool:
    second = other.of(result)
    return second is not None and has_failed(second) != has_failed(result)


def _run(suite: Suite, program: Program | None, context: Context) -> Outcomes | None:
    relevant = suite.relevant
    if context in relevant.too_slow:
        return None
    limits = dataclasses.replace(suite.limits(), ends=time.time() + _MOST_SECONDS)
    report = suite.runner.fresh(relevant.widened(context), program, limits)
    if report["end"] != "done":
        relevant.too_slow.add(context)
        return None
    return Outcomes(report)
