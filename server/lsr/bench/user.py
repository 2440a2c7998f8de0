"""A simulated user, who answers examples from a task's reference solution."""

import ast
import math
from collections.abc import Callable
from typing import Any

from lsr.api import Answer, Example, LsrError, Program, Search
from lsr.bench.results import Stage

# From a call to what the reference gives: an expression for it, or "" if it has no answer.
Reference = Callable[[str], str]


def stages_of(
    search: Search, answers: int, reference: Reference, is_right: Callable[[Program], bool]
) -> tuple[Stage, ...]:
    """After each answer. The user answers the first example, once rivals have been sought."""
    stages: list[Stage] = []
    compared = None
    while len(stages) < answers:
        end = search.progress()
        if not end.verified:
            break
        if end.program != compared:
            search.seek_rivals()
            compared = end.program
        examples = search.review().examples
        if not examples:
            break
        example = examples[0]
        answer = _give_answer(search, example, reference)
        if answer == "wrong":
            end = search.resume().wait().progress
        elif answer == "right":
            end = search.retest().wait().progress
        hidden = end.verified and is_right(end.program)
        stages.append(Stage(example.shown, answer, end.verified, hidden, end.tokens))
    return tuple(stages)


def _give_answer(search: Search, example: Example, reference: Reference) -> Answer:
    answer, value = answer_to(example, reference(example.call))
    try:
        search.answer(example.call, answer, value)
    except LsrError as error:  # As for an outcome that depends on a set's order.
        if error.code != "bad-answer":
            raise
        search.answer(example.call, "skip")
        return "skip"
    return answer


def answer_to(example: Example, wanted: str) -> tuple[Answer, str]:
    """Where the reference raises or hangs, the input is taken to lie outside the task."""
    try:
        right = ast.literal_eval(wanted)
    except (ValueError, SyntaxError):
        return "skip", ""
    try:
        is_same = _is_close(ast.literal_eval(example.outcome), right)
    except (ValueError, SyntaxError):
        is_same = False
    return ("right", "") if is_same else ("wrong", wanted)


def _is_close(got: Any, wanted: Any) -> bool:
    if isinstance(got, int | float) and isinstance(wanted, int | float):
        has_float = isinstance(got, float) or isinstance(wanted, float)
        return got == wanted or (has_float and math.isclose(got, wanted, rel_tol=1e-6))
    if type(got) is type(wanted) and isinstance(got, list | tuple):
        return len(got) == len(wanted) and all(map(_is_close, got, wanted))
    return bool(got == wanted)
