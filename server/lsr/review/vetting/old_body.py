"""A new body beside the old one, which is evidence of what its author meant."""

import ast
import contextlib
import doctest
import functools
import re
from dataclasses import dataclass

from lsr.core.verdict import Program
from lsr.judge.confirm.plain import run_plainly
from lsr.judge.run.runner import TestFilter
from lsr.judge.run.suite import Suite
from lsr.review.examples.calls import Call
from lsr.review.examples.hints import Hints
from lsr.review.examples.trials import CannotVaryError, Trials, trials_of
from lsr.review.naming import Origins
from lsr.review.vetting.liveness import killed_line
from lsr.source.edit import compile_error
from lsr.source.lines import rows_above_the_code
from lsr.source.text import parse
from lsr_sandbox.messages import Gave

_INPUTS = 200
_ENOUGH_TO_TELL = 10
Pairs = dict[Call, tuple[Gave, Gave]]


@dataclass(frozen=True)
class Difference:
    # Why the new body must not take the old one's place, or "".
    objection: str = ""
    # The share of the calls that no test makes whose outcome it changes.
    changed: float = 0.0
    mends_an_example: bool = False


class OldBody:
    """It compares each new body on the same calls."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self._function = suite.function
        self._inputs: tuple[list[Call], list[Call], Origins] | None = None

    def lost_example(self, program: Program) -> str:
        """An objection, if the docstring has an example that only the old body meets."""
        if lost := self._held_before - self._held(program) if self._held_before else None:
            example = doctest.DocTestParser().get_examples(self._function.docstring)[min(lost)]
            return _breaks(example.source.strip())
        return ""

    def compare(self, program: Program) -> Difference:
        """For a fix, which must also leave the rest of the body at work."""
        if objection := self.lost_example(program):
            return Difference(objection)
        mends = bool(self._held(program) - self._held_before)
        pairs, others = self._outcomes(program)
        old = self._function.body
        new = program.body
        for call in Hints(self._function, "").documented_calls():
            if call in pairs and self._is_shown(call, pairs[call][0]) and _differ(*pairs[call]):
                return Difference(_breaks(call.shown))
        runs = [(_lines(old, before), _lines(new, after)) for before, after in pairs.values()]
        if not compile_error(self._function, new) and (line := killed_line(old, new, runs)):
            return Difference(f"it leaves no way to reach `{line}`, which the old body ran")
        if _only_the_new_echoes(pairs):
            return Difference("it gives its argument back unchanged, which the old body did not")
        changed = [_differ(*pairs[call]) for call in others if call in pairs]
        return Difference("", sum(changed) / max(1, len(changed)), mends)

    @functools.cached_property
    def _held_before(self) -> frozenset[int]:
        return self._held(None)

    def _held(self, program: Program | None) -> frozenset[int]:
        if ">>>" not in self._function.docstring:
            return frozenset()
        suite = self.suite
        wanted = TestFilter((), docstring=True)
        if suite.relevant.way == "instrumented":
            results = suite.runner.fresh(wanted, program, suite.limits())["results"]
        else:
            results = run_plainly(suite.runner, wanted, program, suite.plain_limits()).results
        return frozenset(number for each in results for number in each.get("held", ()))

    def _outcomes(self, program: Program) -> tuple[Pairs, list[Call]]:
        """Of both bodies, on the tests' calls and on others; and those others."""
        old = Program(self._function.body)
        if compile_error(self._function, old.body) or compile_error(self._function, program.body):
            return {}, []
        with contextlib.suppress(CannotVaryError), trials_of(self.suite, program) as trials:
            settled, others, origins = self._inputs = self._inputs or self._new_inputs(trials)
            trials.origins |= origins
            after, before = trials.outcomes([program, old], [*settled, *others], exact=2)
            return {call: (before[call], after[call]) for call in after if call in before}, others
        return {}, []

    def _new_inputs(self, trials: Trials) -> tuple[list[Call], list[Call], Origins]:
        trials.hints = Hints(self._function, self._function.body + trials.program.body)
        others = trials.inputs(_INPUTS, wild=True)[1]
        return trials.settled, others, trials.origins

    def _is_shown(self, call: Call, gave: Gave) -> bool:
        """Whether a line of the docstring has this call, and then this outcome."""
        example = _bare(call.shown) + "\0" + _bare(gave["text"])
        pattern = re.escape(example).replace("\0", r"(\W{1,4}|(should)?returns?|gives|is)")
        lines = map(_bare, self._function.docstring.splitlines())
        return any(re.search(pattern + r"[.,;`]*(#.*)?$", line) for line in lines)


def _breaks(example: str) -> str:
    return f"it breaks the docstring's example `{example}`; if that is outdated, correct it"


def _bare(text: str) -> str:
    return re.sub(r"\s", "", text).replace('"', "'")


def _differ(before: Gave, after: Gave) -> bool:
    return before["text"] != after["text"]


def _lines(body: str, gave: Gave) -> set[int]:
    return {rows_above_the_code(body) + line for line in gave.get("lines", ())}


def _only_the_new_echoes(pairs: Pairs) -> bool:
    old = []
    new = []
    for call, (before, after) in pairs.items():
        made = getattr(parse(call.main).body[0], "value", None)
        if isinstance(made, ast.Call) and made.args and not call.then:
            old.append(before["text"] == ast.unparse(made.args[0]))
            new.append(after["text"] == ast.unparse(made.args[0]))
    return len(new) >= _ENOUGH_TO_TELL and all(new) and not all(old)
