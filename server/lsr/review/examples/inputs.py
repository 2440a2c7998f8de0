"""The calls to try: from the tests, the docstring and the signature, and variations of them."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lsr.review.examples.calls import Call, composed
from lsr.review.examples.documented import documented_calls
from lsr.review.examples.hints import Hints
from lsr.review.examples.trials import Trials
from lsr.review.examples.variations import Change, Variations
from lsr.source.text import parse
from lsr_sandbox.messages import Gave, Seed

UNSTEADY = "the same call does not give the same each time"
_MOST_SEEDS = 60
_SIMILAR_LENGTH = 60
_HAS_AN_EMPTY_VALUE = re.compile(r"\[]|''|{}")


class CannotVaryError(Exception):
    """Its argument says why."""


@dataclass(frozen=True)
class Inputs:
    tested: list[Call]
    # Each with code for the outcome that the docstring shows, or "".
    documented: dict[Call, str]
    changes: dict[Call, Change]
    untested: list[Call]  # Those that are changed, documented or guessed, unless a test makes them.
    hints: Hints
    variations: Variations


def inputs_for(
    trials: Trials, count: int, *, other_code: str = "", needs_untested: bool = True
) -> Inputs:
    """With up to `count` changes. Raises `CannotVaryError` if there is no untested call.

    `other_code` is another body, whose bounds and tables count too.
    """
    function = trials.function
    if function.is_nested:
        raise CannotVaryError("it is inside another function, where no example can call it")
    if function.name == "_":
        raise CannotVaryError("it has no name of its own by which an example could call it")
    if function.role == "deleter":
        raise CannotVaryError("it is a deleter, which has no inputs")
    if isinstance(function.node, ast.AsyncFunctionDef) and _yields(trials.program.body):
        raise CannotVaryError("it is an async generator, which no single expression can run")
    watched = trials.seeds()
    constants = {name: each for seed in watched for name, each in seed.get("constants", {}).items()}
    hints = Hints(function, other_code + trials.program.body, constants)
    seeds = _Seeds(trials, usable(watched))
    tested = seeds.calls()
    repeatable = seeds.repeatable_calls()
    needs_its_tests = bool(tested) and not repeatable

    documented = {}
    is_called_plainly = all(re.match(rf"{function.name}\(", call.shown) for call in tested)
    if is_called_plainly and not needs_its_tests:
        documented = documented_calls(function)
    known = list(dict.fromkeys([*repeatable, *documented]))
    if not (known or tested) and (guess := hints.annotated_call()):
        known = [guess]

    variations = Variations(known, hints, trials.members, trials.defaults)
    changes = variations.changes(count)
    untested = [call for call in (*known, *changes) if call not in tested]
    if needs_untested and not untested:
        raise CannotVaryError(_why_there_is_none(watched, needs_its_tests=needs_its_tests))
    return Inputs(tested, documented, changes, untested, hints, variations)


def usable(seeds: Sequence[Seed]) -> list[Seed]:
    """Those that can be written down, each call once."""
    written = (seed for seed in seeds if "opaque" not in seed)
    return list({repr((seed["setup"], seed["arguments"])): seed for seed in written}.values())


def _why_there_is_none(watched: Sequence[Seed], *, needs_its_tests: bool) -> str:
    if not watched:
        return "no test calls it in the test's own process"
    for seed in watched:
        if "opaque" in seed:
            return f"its tests give it a {seed['opaque']}, which has no literal form"
    if needs_its_tests:
        return "it needs what its tests set up around it"
    return "the tests give it no value that LSR can change"


class _Seeds:
    """The calls that the sandbox saw the tests make."""

    def __init__(self, trials: Trials, seeds: list[Seed]) -> None:
        self._trials = trials
        self._seeds = seeds
        nodes = list(ast.walk(parse(trials.program.body)))
        self._is_lazy = _yields(trials.program.body) or any(seed.get("is_lazy") for seed in seeds)
        # For a function that gives nothing, an example shows what it changes.
        self._effects: list[str] = []
        if seeds and all(seed.get("gave") == "None" for seed in seeds):
            self._effects = _effects_to_show(seeds)
            has_raised = any(seed.get("raised") for seed in seeds)
            if not (self._effects or has_raised or any(map(_gives_an_outcome, nodes))):
                raise CannotVaryError("it gives nothing, and changes nothing that LSR can show")

    def calls(self) -> list[Call]:
        return list(dict.fromkeys(map(self._call_of, self._seeds)))

    def repeatable_calls(self) -> list[Call]:
        """There are none unless all give the same without their tests' patches and fixtures.

        The best to vary come first: ordinary ones, which are neither tiny nor long.
        """
        if not self._seeds:
            return []
        trials = self._trials
        step = 1 + len(self._seeds) // _MOST_SEEDS
        chosen = {self._call_of(seed): seed for seed in self._seeds[::step]}
        [again] = trials.outcomes([trials.program], list(chosen))
        for call, now in again.items():
            if self._agrees(call, chosen[call], now):
                continue
            if trials.alone(call).get("text") != now["text"]:
                raise CannotVaryError(UNSTEADY)
            return []

        def oddness(call: Call) -> tuple[bool, bool, int]:
            is_tiny = bool(_HAS_AN_EMPTY_VALUE.search(call.shown))
            return bool(chosen[call].get("raised")), is_tiny, len(call.shown) // _SIMILAR_LENGTH

        return sorted(chosen, key=oddness)

    def _call_of(self, seed: Seed) -> Call:
        function = self._trials.function
        arguments = seed["arguments"]
        return composed(function, seed["setup"], arguments, self._effects, is_lazy=self._is_lazy)

    def _agrees(self, call: Call, seed: Seed, now: Gave) -> bool:
        """Where the two outcomes cannot be compared, they count as the same."""
        if seed.get("raised"):
            return True
        if "error" in now:
            return False
        # A seed has what the function itself returned, before any decorator.
        shows_something_else = call.then or self._trials.function.node.decorator_list
        if shows_something_else or "gave" not in seed or "literal" not in now:
            return True
        return seed["gave"] == now["literal"]


def _effects_to_show(seeds: Sequence[Seed]) -> list[str]:
    """Private attributes are shown only if nothing else changes."""
    changed = list(dict.fromkeys(name for seed in seeds for name in seed.get("changed", ())))
    return [name for name in changed if "._" not in name] or changed


def _gives_an_outcome(node: ast.AST) -> bool:
    if isinstance(node, ast.Return):
        return node.value is not None
    return isinstance(node, ast.Raise | ast.Assert)


def _yields(body: str) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(parse(body)))
