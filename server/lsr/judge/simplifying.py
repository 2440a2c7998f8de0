"""Taking out special cases that change no outcome."""

import contextlib

from lsr.core.verdict import Program
from lsr.judge.suite import Suite
from lsr.judge.trials import CannotVaryError, trials_of
from lsr.source.edit import compile_error
from lsr.source.tidying import without_a_special_case

_INPUTS = 200


def without_needless_cases(suite: Suite, program: Program) -> str:
    """A case goes only if some input has run it, and all inputs give the same without it."""
    function, body = suite.function, program.body
    if not any(without_a_special_case(function, body)):
        return body
    with contextlib.suppress(CannotVaryError), trials_of(suite, program) as trials:
        made = trials.inputs(_INPUTS, wild=True)[1]
        calls = [*trials.settled, *made]
        while options := [
            (Program(shorter, program.imports), line)
            for shorter, line in without_a_special_case(function, body)
            if not compile_error(function, shorter)
        ]:
            programs = [Program(body, program.imports), *(each for each, _ in options)]
            own, *others = trials.outcomes(programs, calls)
            first = next(
                n for n, row in enumerate(body.split("\n")) if row.strip()[:1] not in ("", "#")
            )
            ran = {first + line for gave in own.values() for line in gave["lines"]}
            alike = (
                shorter.body
                for (shorter, line), other in zip(options, others, strict=True)
                if line in ran and all(other.get(c, {}).get("text") == own[c]["text"] for c in own)
            )
            if not (simpler := next(alike, "")):
                break
            body = simpler
    return body
