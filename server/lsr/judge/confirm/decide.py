"""From what was seen of each test to a verdict. It runs nothing, and the unknown is no pass."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lsr.core.verdict import NotRun, TestResult, Verdict


class Bearing(enum.IntEnum):
    """How a test is tied to the function, the loosest first."""

    NONE = enum.auto()
    # By its source, it might call the function if it ran to its end.
    MAY_REACH = enum.auto()
    # It is about the function without calling it, or can see what a call has left behind.
    SEES_ITS_WORK = enum.auto()
    # It is the only check of what an earlier test's call has left behind.
    CHECKS_ITS_WORK = enum.auto()
    CALLS = enum.auto()


class Otherwise(enum.Enum):
    """How a failing test ends in another run."""

    UNKNOWN = enum.auto()
    PASSES = enum.auto()
    ALIKE = enum.auto()
    OTHER_VALUES = enum.auto()
    OTHER_FAILURE = enum.auto()


class Waits(enum.Enum):
    """Whether a test fails only because another function is still a stub."""

    NO = enum.auto()
    PERHAPS = enum.auto()
    SURELY = enum.auto()


class Fate(enum.Enum):
    """What one test does to the verdict."""

    # It has passed, and is one of the function's tests.
    COUNTS = enum.auto()
    # The body has failed.
    BLAMES_THE_BODY = enum.auto()
    # The body is at best unconfirmed.
    GIVES_NO_VERDICT = enum.auto()
    # Skipped or waiting, as it is for the user too. It is listed, and does not block.
    SET_ASIDE = enum.auto()
    # It fails for a reason of its own. It is mentioned, and does not block.
    FAILS_ANYWAY = enum.auto()
    IRRELEVANT = enum.auto()


@dataclass(frozen=True)
class Observed:
    """A test, as it ended in the plain run."""

    test: TestResult
    bearing: Bearing = Bearing.NONE
    # The sandbox withheld something, or it hung, crashed or did not load.
    is_cut_short: bool = False
    # Why its passing proves nothing, with the remedy.
    doubt: str = ""
    is_skipped_by_the_body: bool = False
    waits: Waits = Waits.NO
    without_the_body: Otherwise = Otherwise.UNKNOWN
    on_a_second_run: Otherwise = Otherwise.UNKNOWN


@dataclass(frozen=True)
class Observations:
    tests: Sequence[Observed]
    # Tests that never had their turn, and whatever else is known to be missing.
    missing: Sequence[NotRun] = ()
    # The command's last words, if something other than a test has failed it.
    complaint: str = ""
    complains_without_the_body: bool = True


def decide(seen: Observations) -> Verdict:
    by_fate: dict[Fate, list[Observed]] = {fate: [] for fate in Fate}
    for each in seen.tests:
        by_fate[fate_of(each)].append(each)
    shown = (Fate.COUNTS, Fate.BLAMES_THE_BODY, Fate.SET_ASIDE)
    tests = tuple(_as_counted(each) for each in seen.tests if fate_of(each) in shown)
    aside = tuple(NotRun(each.test.id, each.test.message) for each in by_fate[Fate.SET_ASIDE])
    if by_fate[Fate.BLAMES_THE_BODY]:
        return Verdict(tests, not_run=aside)
    complaint = f"the test command fails although no test does ({seen.complaint})"
    if seen.complaint and not seen.complains_without_the_body:
        return Verdict(tests, objection=complaint, not_run=aside)
    gaps = [NotRun(each.test.id, _why_no_verdict(each)) for each in by_fate[Fate.GIVES_NO_VERDICT]]
    gaps += seen.missing
    if seen.complaint:
        gaps.append(NotRun(".", f"With this body {complaint}; mend that, or name the tests."))
    return Verdict(
        tests,
        not_run=(*gaps, *aside),
        gaps=tuple(gaps),
        unconfirmed=bool(gaps),
        unrelated=len(by_fate[Fate.FAILS_ANYWAY]),
    )


def fate_of(seen: Observed) -> Fate:
    if seen.test.outcome == "passed":
        return _fate_of_a_pass(seen)
    if seen.test.outcome == "skipped":
        return _fate_of_a_skip(seen)
    return _fate_of_a_failure(seen)


def _fate_of_a_pass(seen: Observed) -> Fate:
    if seen.doubt and seen.bearing > Bearing.NONE:
        return Fate.GIVES_NO_VERDICT
    return Fate.COUNTS if seen.bearing >= Bearing.SEES_ITS_WORK else Fate.IRRELEVANT


def _fate_of_a_skip(seen: Observed) -> Fate:
    if seen.is_skipped_by_the_body:
        return Fate.BLAMES_THE_BODY
    if seen.is_cut_short and seen.bearing > Bearing.NONE:
        return Fate.GIVES_NO_VERDICT
    return Fate.SET_ASIDE if seen.bearing >= Bearing.SEES_ITS_WORK else Fate.IRRELEVANT


def _fate_of_a_failure(seen: Observed) -> Fate:
    """The first rule that fits decides."""
    before = seen.without_the_body
    if seen.bearing is Bearing.CALLS and (seen.waits is Waits.NO or before is Otherwise.PASSES):
        return Fate.BLAMES_THE_BODY
    if before is Otherwise.UNKNOWN:
        return Fate.GIVES_NO_VERDICT
    if before is Otherwise.PASSES:
        return _fate_of_a_new_failure(seen)
    return _fate_of_an_old_failure(seen)


def _fate_of_an_old_failure(seen: Observed) -> Fate:
    """It fails without the body too, though perhaps in another way."""
    bearing = seen.bearing
    if seen.waits is Waits.SURELY:
        return Fate.SET_ASIDE if bearing >= Bearing.SEES_ITS_WORK else Fate.FAILS_ANYWAY
    if bearing is Bearing.CALLS:
        return Fate.GIVES_NO_VERDICT
    if bearing is Bearing.CHECKS_ITS_WORK:
        return Fate.BLAMES_THE_BODY
    has_changed = seen.without_the_body is not Otherwise.ALIKE
    if has_changed and seen.on_a_second_run is Otherwise.UNKNOWN:
        return Fate.GIVES_NO_VERDICT
    # Unless it differs from run to run anyway, as with a time in its message, the body has a part.
    if has_changed and seen.on_a_second_run is Otherwise.ALIKE:
        return Fate.BLAMES_THE_BODY
    if bearing is Bearing.SEES_ITS_WORK:
        return Fate.GIVES_NO_VERDICT
    if seen.is_cut_short and bearing is Bearing.MAY_REACH:
        return Fate.GIVES_NO_VERDICT
    return Fate.FAILS_ANYWAY


def _fate_of_a_new_failure(seen: Observed) -> Fate:
    """It never calls the function, and passes without the body. Only flakiness excuses it."""
    if seen.on_a_second_run is Otherwise.UNKNOWN:
        return Fate.GIVES_NO_VERDICT
    if seen.on_a_second_run is not Otherwise.PASSES:
        return Fate.BLAMES_THE_BODY
    return Fate.GIVES_NO_VERDICT if seen.bearing >= Bearing.SEES_ITS_WORK else Fate.IRRELEVANT


def _as_counted(seen: Observed) -> TestResult:
    if seen.is_skipped_by_the_body:
        return replace(seen.test, outcome="failed", message="What the body gives makes it skip.")
    if fate_of(seen) is Fate.SET_ASIDE:
        return replace(seen.test, outcome="skipped")
    return seen.test


def _why_no_verdict(seen: Observed) -> str:
    message = seen.test.message.rstrip(".")
    if seen.test.outcome == "passed":
        return seen.doubt
    if seen.test.refusal:  # Its message ends in the setting to change.
        return seen.test.message
    if seen.waits is Waits.PERHAPS:
        return f"{message} Write that first, or generate the stubs together."
    if seen.test.outcome == "timeout":
        return f"{message}; raise `test_timeout`, or leave it out."
    if seen.on_a_second_run is Otherwise.PASSES:
        return as_flaky(message)
    if seen.without_the_body is Otherwise.UNKNOWN:
        return (
            f"{message}, and it had no turn in the run without the body; mend it, or leave it out."
        )
    if seen.is_cut_short:
        return f"{message}; mend that, or leave it out."
    return (
        f"It fails with any body tried, and may depend on it: {message}; mend it, or leave it out."
    )


def as_flaky(message: str) -> str:
    return f"It passed once, and once gave: {message.rstrip('.')}; mend that, or leave it out."
