"""Making calls of the function that no test makes, in the sandbox."""

import ast
import contextlib
import dataclasses
import functools
import re
import time
from collections.abc import Callable, Iterator, Sequence

from lsr.core.verdict import Program
from lsr.judge.run.runner import RunLimits
from lsr.judge.run.suite import Suite
from lsr.review.examples.calls import Call, as_expression, composed
from lsr.review.examples.hints import Hints
from lsr.review.examples.variations import Variations
from lsr.review.naming import Naming, Origins
from lsr.source.text import parse
from lsr_sandbox.messages import Gave, Report, Seed, Trial

_MOST_TESTS = 40
_MOST_SEEDS = 60
_WATCHING_SECONDS = 2.0
_SECONDS_FOR_A_BODY = 0.4
_SECONDS_FOR_ALL = 0.7
_IMPORT_SECONDS = 10.0
UNSTEADY = "the same call does not give the same each time"
_OTHER_HASH_SEEDS = (1, 2, 3)


class CannotVaryError(Exception):
    """Its argument says why."""


@contextlib.contextmanager
def trials_of(suite: Suite, program: Program) -> Iterator["Trials"]:
    """A made-up input must not reach a real file or server, whatever the tests are allowed."""
    settings = suite.runner.worker.settings
    if not (settings.allow_write or settings.allow_network):
        yield Trials(suite, program)
        return
    with _confined(suite) as twin:
        yield Trials(twin, program)


@contextlib.contextmanager
def _confined(suite: Suite) -> Iterator[Suite]:
    """In a sandbox of its own, without what the tests are allowed."""
    strict = dataclasses.replace(suite.runner.worker.settings, allow_write=(), allow_network=False)
    twin = suite.twin(suite.runner.cancel, strict)
    with contextlib.closing(twin.runner.worker):
        yield twin


def under_other_hash_seeds(
    suite: Suite, program: Program, call: Call, origins: Origins
) -> Iterator[Gave]:
    """Sets of text have another order in each. Each costs a new interpreter."""
    for seed in _OTHER_HASH_SEEDS:
        with _confined(suite) as twin:
            twin.runner.worker.hash_seed = seed
            trials = Trials(twin, program)
            trials.origins |= origins
            yield trials.alone(call)


class Trials:
    def __init__(self, suite: Suite, program: Program) -> None:
        self._suite = suite
        self.program = program
        self.function = suite.function
        self.origins = {"asyncio": ""}
        self._members = dict[str, list[str]]()
        # The calls that the tests make, and those that the docstring shows.
        self.settled = list[Call]()
        self.documented = list[Call]()
        self.hints = Hints(self.function, program.body)

    def inputs(self, count: int, *, wild: bool = False) -> tuple[Variations, list[Call]]:
        """New calls, and what has made them. Raises `CannotVaryError` if there is none."""
        function = self.function
        hints = self.hints
        if function.is_nested:
            raise CannotVaryError("it is inside another function, where no example can call it")
        seeds, reason = self.seeds()
        self.settled = list(dict.fromkeys([*map(self._call_of(seeds), seeds)]))
        bases = self._repeatable(seeds)
        reason = reason or "it needs what its tests set up around it" * bool(seeds and not bases)
        is_plain = all(re.match(rf"{function.name}\(", call.shown) for call in self.settled)
        self.documented = (
            list(hints.documented_calls()) if is_plain and (bases or not seeds) else []
        )
        bases = list(dict.fromkeys([*bases, *self.documented]))
        guessed = [call] if not (seeds or bases) and (call := hints.annotated_call()) else []
        guessed += self._with_other_arguments(seeds) if bases else []
        variations = Variations([*bases, *guessed], hints, self._members)
        variations.is_wild = wild
        made = [
            call
            for call in (*self.documented, *guessed, *variations.made(count))
            if call not in self.settled
        ]
        if not made:
            raise CannotVaryError(reason or "the tests give it no value that LSR can change")
        return variations, made

    def outcomes(
        self, programs: Sequence[Program], calls: Sequence[Call], exact: int = 1
    ) -> list[dict[Call, Gave]]:
        """For each program. A call that is missing was too long, or says nothing of the body."""
        return self._run(
            programs, calls, [self._parts(call) for call in calls], exact, is_hurried=True
        )

    def alone(self, call: Call) -> Gave:
        """What its whole expression gives, in a process that has made no other call."""
        return self._run(
            [self.program], [call], [("", self.expression(call))], 1, is_hurried=False
        )[0].get(call, {})

    def expression(self, call: Call) -> str:
        return as_expression(self._naming.respelled(call.statements, self.origins))

    def _parts(self, call: Call) -> tuple[str, str]:
        statements = self._naming.respelled(call.statements, self.origins)
        return as_expression(statements[: len(call.setup)]), as_expression(
            statements[len(call.setup) :]
        )

    @functools.cached_property
    def _naming(self) -> Naming:
        """Not before `origins` has the function's own."""
        module = self.origins.get(self.function.qualname.partition(".")[0], "")
        return Naming(self.function.module.tree, module.rpartition(".")[2], may_import=False)

    def _run(
        self,
        programs: Sequence[Program],
        calls: Sequence[Call],
        parts: list[tuple[str, str]],
        exact: int,
        *,
        is_hurried: bool,
    ) -> list[dict[Call, Gave]]:
        bodies = [self._suite.runner.code_of(program) for program in programs]
        trial = Trial(
            bodies=bodies,
            calls=parts,
            exact=exact,
            seconds=_SECONDS_FOR_A_BODY,
            is_hurried=is_hurried,
        )
        limits = RunLimits(2 * _SECONDS_FOR_A_BODY, restarts=2, trial=trial)
        report = self._ask(limits, _SECONDS_FOR_ALL + exact * _SECONDS_FOR_A_BODY)
        gave = {result["number"]: result.get("gave", []) for result in report["results"]}
        return [
            {call: each for call, each in zip(calls, gave.get(number, ()), strict=False) if each}
            for number in range(len(programs))
        ]

    def _ask(self, limits: RunLimits, seconds: float) -> Report:
        self._suite.warm_up()
        ends = time.time() + seconds + _IMPORT_SECONDS * (not self._suite.is_fast)
        report = self._suite.run(self.program, dataclasses.replace(limits, ends=ends))
        self.origins |= report.get("origins", {})
        self._members |= report.get("members", {})
        return report

    def seeds(self) -> tuple[list[Seed], str]:
        """The tests' calls, and why some cannot be written down."""
        callers = [case["id"] for case in self._suite.relevant.cases if case.get("called")]
        spread = callers[:: 1 + len(callers) // _MOST_TESTS] * (len(callers) > _MOST_TESTS)
        limits = dataclasses.replace(
            self._suite.limits(), restarts=0, observe="calls", only=(*spread,)
        )
        results = self._ask(limits, _WATCHING_SECONDS)["results"]
        seeds = [seed for result in results for seed in result.get("seeds", ())]
        opaque = next((seed["opaque"] for seed in seeds if "opaque" in seed), "")
        reason = f"its tests give it a {opaque}, which has no literal form" * bool(opaque)
        reason = reason or "no test calls it in the test's own process" * (not seeds)
        usable = {repr((s["setup"], s["arguments"])): s for s in seeds if "opaque" not in s}
        return list(usable.values()), reason

    def _call_of(self, seeds: Sequence[Seed]) -> Callable[[Seed], Call]:
        is_silent = all(seed.get("gave") == "None" for seed in seeds)
        changed = dict.fromkeys(name for seed in seeds for name in seed.get("changed", ()))
        public = [name for name in changed if "._" not in name]
        nodes = list(ast.walk(parse(self.program.body)))
        yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
        acts = any(
            isinstance(n, ast.Raise | ast.Assert) or (isinstance(n, ast.Return) and n.value)
            for n in nodes
        )
        if seeds and is_silent and not (changed or acts or any(s.get("raised") for s in seeds)):
            raise CannotVaryError("it gives nothing, and changes nothing that LSR can show")
        is_lazy = yields or any(seed.get("is_lazy") for seed in seeds)
        return lambda seed: composed(
            self.function,
            seed["setup"],
            [(each["name"], each["prefix"], each["literal"]) for each in seed["arguments"]],
            (public or list(changed)) if is_silent else (),
            is_lazy=is_lazy,
        )

    def _repeatable(self, seeds: Sequence[Seed]) -> list[Call]:
        """Those that give the same without their test, whose patches and fixtures are gone then."""
        call_of = self._call_of(seeds)
        chosen = {call_of(seed): seed for seed in seeds[:: 1 + len(seeds) // _MOST_SEEDS]}
        again = self.outcomes([self.program], list(chosen))[0] if chosen else {}
        is_wrapped = bool(self.function.node.decorator_list)

        def agrees(call: Call, seed: Seed, now: Gave) -> bool:
            if "error" in now:
                return bool(seed.get("raised"))
            is_comparable = "gave" in seed and "literal" in now and not (call.then or is_wrapped)
            return not is_comparable or seed.get("raised") or seed["gave"] == now["literal"]

        differing = [call for call in again if not agrees(call, chosen[call], again[call])]
        if differing and self.alone(differing[0]).get("text") != again[differing[0]]["text"]:
            raise CannotVaryError(UNSTEADY)
        return [] if differing else list(chosen)

    def _with_other_arguments(self, seeds: Sequence[Seed]) -> Iterator[Call]:
        """Values that the signature offers and no test gives."""
        given = {(each["name"], each["literal"]) for seed in seeds for each in seed["arguments"]}
        call_of = self._call_of(seeds)
        usual = [s for s in seeds if not s.get("raised")] or seeds
        for name, literal in self.hints.other_arguments():
            for seed in usual[:1] if (name, literal) not in given else ():
                arguments = {each["name"]: each for each in seed["arguments"]}
                if len(arguments) == len(seed["arguments"]):
                    prefix = arguments[name]["prefix"] if name in arguments else f"{name}="
                    arguments[name] = {"name": name, "prefix": prefix, "literal": literal}
                    yield call_of({**seed, "arguments": list(arguments.values())})
