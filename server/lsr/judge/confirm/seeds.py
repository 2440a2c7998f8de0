"""A body whose result follows the order of a set passes under some hash seeds, and must fail."""

import os
import time
from dataclasses import replace
from pathlib import Path

from lsr.core.verdict import Program
from lsr.judge.confirm.hashing import may_follow_hashes
from lsr.judge.confirm.runs import Runs
from lsr.judge.run.outcomes import has_failed
from lsr.judge.run.runner import TestFilter
from lsr.judge.run.suite import Suite
from lsr_sandbox.messages import CaseRecord

# Two items of a set come in the wanted order under all of them once in 256 times.
_SEEDS = range(1, 9)
# After so many seconds no further seed is tried, except for the first few.
_FEWEST_SEEDS = 2
_SECONDS = 30.0


def failure_under_another_seed(
    suite: Suite, program: Program | None, passed: list[CaseRecord], runs: Runs
) -> CaseRecord | None:
    """Of these tests of the function, which have passed under a random seed."""
    if not _is_worth_trying(suite, program, passed):
        return None
    keys = tuple(dict.fromkeys(each["key"] for each in passed))
    # Only the results of a docstring's examples have "held".
    files = tuple(sorted({Path(each["path"]) for each in passed if "held" not in each}))
    has_examples = any("held" in each for each in passed)
    alone = TestFilter(files, keys, docstring=has_examples, context="file")
    whole = replace(suite.own_tests, docstring=has_examples)
    ids = {each["id"] for each in passed}

    def first_failure(wanted: TestFilter, seed: int) -> CaseRecord | None:
        results = runs.under_a_seed(wanted, seed, keys).results
        return next((each for each in results if each["id"] in ids and has_failed(each)), None)

    ends = time.monotonic() + _SECONDS
    for seed in _SEEDS:
        failure = first_failure(alone, seed)
        if failure:  # By themselves, they may also fail for lack of the tests before them.
            failure = first_failure(whole, seed)
        if failure:
            cause = f"It fails with PYTHONHASHSEED={seed}, which gives sets another order"
            return {**failure, "message": f"{cause}: {failure['message']}", "called": True}
        if seed >= _FEWEST_SEEDS and time.monotonic() > ends:
            break
    return None


def _is_worth_trying(suite: Suite, program: Program | None, passed: list[CaseRecord]) -> bool:
    if os.environ.get("PYTHONHASHSEED", "random") != "random":  # The user's own runs have one seed.
        return False
    files = {Path(each["path"]) for each in passed}
    runner = suite.runner
    return may_follow_hashes(runner.index, runner.path, program or Program(""), files)
