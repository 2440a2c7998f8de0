"""A new body beside the old one, which is evidence of what its author meant."""

import ast
import doctest
import functools
import re
from dataclasses import dataclass, replace

from lsr.core.verdict import Program
from lsr.judge.confirm.plain import run_plainly
from lsr.judge.run.runner import TestFilter
from lsr.judge.run.suite import Suite
from lsr.review.examples.calls import Call
from lsr.review.examples.documented import documented_calls
from lsr.review.examples.inputs import CannotVaryError, Inputs, inputs_for
from lsr.review.examples.trials import trials_of
from lsr.review.naming import Origins
from lsr.review.vetting.liveness import killed_line
from lsr.source.edit import compile_error
from lsr.source.lines import rows_above_the_code
from lsr.source.text import parse
from lsr_sandbox.messages import Gave

_INPUTS = 200
_ENOUGH_TO_TELL = 10
# What may stand between a call and its outcome in a docstring that has lost its spaces.
_LEADS_TO = r"(\W{1,4}|(should)?returns?|gives|is)"


@dataclass(frozen=True)
class Difference:
    # Why the new body must not take the old one's place, or "".
    objection: str = ""
    # The share of the calls that no test makes whose outcome it changes.
    changed: float = 0.0
    mends_an_example: bool = False


@dataclass(frozen=True)
class _BothOutcomes:
    """What the old body and the new one give for one call."""

    before: Gave
    after: Gave

    @property
    def differ(self) -> bool:
        return self.before["text"] != self.after["text"]


class OldBody:
    """It compares each new body on the same calls."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self._function = suite.function
        self._inputs: Inputs | None = None
        self._origins: Origins = {}

    def lost_example(self, program: Program) -> str:
        """An objection, if the docstring has an example that only the old body meets."""
        if not self._held_before:
            return ""
        lost = self._held_before - self._held(program)
        if not lost:
            return ""
        examples = doctest.DocTestParser().get_examples(self._function.docstring)
        return _breaks(examples[min(lost)].source.strip())

    def compare(self, program: Program) -> Difference:
        """For a fix, which must also leave the rest of the body at work."""
        if objection := self.lost_example(program):
            return Difference(objection)
        mends_an_example = bool(self._held(program) - self._held_before)
        outcomes = self._outcomes(program)
        objection = (
            self._lost_example_in_prose(outcomes)
            or self._lost_line(program.body, outcomes)
            or _only_the_new_echoes(outcomes)
        )
        if objection:
            return Difference(objection)
        return Difference("", self._share_changed(outcomes), mends_an_example)

    def _lost_example_in_prose(self, outcomes: dict[Call, _BothOutcomes]) -> str:
        for call in documented_calls(self._function):
            both = outcomes.get(call)
            if both and both.differ and self._is_shown(call, both.before):
                return _breaks(call.shown)
        return ""

    def _lost_line(self, new: str, outcomes: dict[Call, _BothOutcomes]) -> str:
        if compile_error(self._function, new):
            return ""
        old = self._function.body
        runs = [(_lines(old, both.before), _lines(new, both.after)) for both in outcomes.values()]
        if line := killed_line(old, new, runs):
            return f"it leaves no way to reach `{line}`, which the old body ran"
        return ""

    def _share_changed(self, outcomes: dict[Call, _BothOutcomes]) -> float:
        untested = self._inputs.untested if self._inputs else []
        compared = [outcomes[call] for call in untested if call in outcomes]
        changed = [both for both in compared if both.differ]
        return len(changed) / max(1, len(compared))

    @functools.cached_property
    def _held_before(self) -> frozenset[int]:
        return self._held(None)

    def _held(self, program: Program | None) -> frozenset[int]:
        """The numbers of the doctests that it meets. None stands for the old body."""
        if ">>>" not in self._function.docstring:
            return frozenset()
        suite = self.suite
        wanted = TestFilter((), docstring=True)
        if suite.relevant.way == "instrumented":
            results = suite.runner.fresh(wanted, program, suite.limits())["results"]
        else:
            results = run_plainly(suite.runner, wanted, program, suite.plain_limits()).results
        return frozenset(number for each in results for number in each.get("held", ()))

    def _outcomes(self, program: Program) -> dict[Call, _BothOutcomes]:
        """On the tests' calls and on others. It is empty if the bodies cannot be compared."""
        function = self._function
        old = Program(function.body)
        if compile_error(function, old.body) or compile_error(function, program.body):
            return {}
        with trials_of(self.suite, program) as trials:
            if self._inputs is None:
                try:
                    inputs = inputs_for(trials, _INPUTS, other_code=old.body)
                except CannotVaryError:
                    return {}
                further = inputs.variations.further(inputs.untested, _INPUTS - len(inputs.changes))
                self._inputs = replace(inputs, untested=[*inputs.untested, *further])
                self._origins = trials.origins
            trials.origins |= self._origins
            calls = [*self._inputs.tested, *self._inputs.untested]
            after, before = trials.outcomes([program, old], calls, exact=2)
        return {call: _BothOutcomes(before[call], after[call]) for call in after if call in before}

    def _is_shown(self, call: Call, gave: Gave) -> bool:
        """Whether a line of the docstring ends with this call and this outcome."""
        example = re.escape(_bare(call.shown)) + _LEADS_TO + re.escape(_bare(gave["text"]))
        lines = map(_bare, self._function.docstring.splitlines())
        return any(re.search(example + r"[.,;`]*(#.*)?$", line) for line in lines)


def _breaks(example: str) -> str:
    return f"it breaks the docstring's example `{example}`; if that is outdated, correct it"


def _bare(text: str) -> str:
    return re.sub(r"\s", "", text).replace('"', "'")


def _lines(body: str, gave: Gave) -> set[int]:
    return {rows_above_the_code(body) + line for line in gave.get("lines", ())}


def _only_the_new_echoes(outcomes: dict[Call, _BothOutcomes]) -> str:
    """An objection, if the new body always gives its first argument back and the old did not."""
    old_echoes = []
    new_echoes = []
    for call, both in outcomes.items():
        made = getattr(parse(call.main).body[0], "value", None)
        if isinstance(made, ast.Call) and made.args and not call.then:
            argument = ast.unparse(made.args[0])
            old_echoes.append(both.before["text"] == argument)
            new_echoes.append(both.after["text"] == argument)
    if len(new_echoes) >= _ENOUGH_TO_TELL and all(new_echoes) and not all(old_echoes):
        return "it gives its argument back unchanged, which the old body did not"
    return ""
