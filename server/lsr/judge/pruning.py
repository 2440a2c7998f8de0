"""Tests the first lines of a body, so that a search can drop those that are sure to fail."""

from lsr.core.verdict import Program
from lsr.judge.run.runner import RunLimits
from lsr.judge.run.suite import Suite
from lsr.judge.timings import Timings
from lsr.source.edit import compile_error
from lsr.source.imports import missing_imports
from lsr.source.names import Names
from lsr.source.prefix import close_prefix, may_yet_yield
from lsr_sandbox.messages import CaseRecord

# A check must cost fewer seconds than the tokens that it can save.
_DEAREST_CHECK = 0.05
_DEADLINE = 0.5
# Compile errors with these words may go away with a later line.
_MENDED_LATER = ("async generator", "nonlocal")


def prune_reason(
    prefix: str, suite: Suite, names: Names, timings: Timings, *, independent: bool
) -> str:
    """Why every body that starts with `prefix` fails, or "" if one may pass.

    Unless the tests are `independent`, the run ends with the first one that reaches the part that
    is not written, since that part might have left state for the next.
    """
    function = suite.function
    closed = close_prefix(prefix)
    if closed is None:
        return ""
    if error := compile_error(function, closed):
        return "" if any(words in error for words in _MENDED_LATER) else error
    if may_yet_yield(function, prefix) or not _is_cheap(suite, timings, independent=independent):
        return ""
    program = Program(closed, missing_imports(function, closed, names.importable))
    deadline = min(timings.full_deadline, _DEADLINE)
    limits = RunLimits(deadline, until="failure" if independent else "unwritten")
    report = suite.run(program, limits)
    timings.note_passes(report)
    return next((each["message"] for each in report["results"] if _is_a_sure_failure(each)), "")


def _is_cheap(suite: Suite, timings: Timings, *, independent: bool) -> bool:
    times = list(timings.longest.values())
    seconds = sum(times) if independent else sum(times[:1])
    return suite.is_fast and seconds < _DEAREST_CHECK


def _is_a_sure_failure(result: CaseRecord) -> bool:
    # A hang or a crash proves nothing: the lines may be slow, or the process was killed.
    if result["outcome"] != "failed":
        return False
    if result["is_context"] or result["escaped"]:
        return False
    return not (result.get("waits_for") or result.get("unwritten"))
