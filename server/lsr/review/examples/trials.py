"""Making calls of the function that no test makes, in the sandbox."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Iterator, Sequence

from lsr.core.verdict import Program
from lsr.judge.run.runner import RunLimits
from lsr.judge.run.suite import Suite
from lsr.review.examples.calls import Call, as_expression
from lsr.review.naming import Naming, Origins
from lsr_sandbox.messages import Gave, Report, Seed, Trial

_MOST_TESTS = 40
_WATCHING_SECONDS = 2.0
_SECONDS_FOR_A_BODY = 0.4
_SECONDS_FOR_ALL = 0.7
_IMPORT_SECONDS = 10.0
_OTHER_HASH_SEEDS = (1, 2, 3)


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


def deadline_after(seconds: float, suite: Suite) -> float:
    """A suite that has to import the project anew for each run gets time for that too."""
    if not suite.is_fast:
        seconds += _IMPORT_SECONDS
    return time.time() + seconds


class Trials:
    def __init__(self, suite: Suite, program: Program) -> None:
        self._suite = suite
        self.program = program
        self.function = suite.function
        # Each run adds to these: where the names in values come from, each enum's members, and
        # the arguments that calls leave to their defaults.
        self.origins = {"asyncio": ""}
        self.members: dict[str, list[str]] = {}
        self.defaults: dict[str, dict[str, str]] = {}

    def seeds(self) -> list[Seed]:
        """The calls that the tests make. Those marked `opaque` cannot be written down."""
        callers = [case["id"] for case in self._suite.relevant.cases if case.get("called")]
        only: tuple[str, ...] = ()
        if len(callers) > _MOST_TESTS:
            step = 1 + len(callers) // _MOST_TESTS
            only = tuple(callers[::step])
        limits = dataclasses.replace(self._suite.limits(), restarts=0, observe="calls", only=only)
        results = self._ask(limits, _WATCHING_SECONDS)["results"]
        return [seed for result in results for seed in result.get("seeds", ())]

    def outcomes(
        self, programs: Sequence[Program], calls: Sequence[Call], exact: int = 1
    ) -> list[dict[Call, Gave]]:
        """For each program. A call that is missing was too long, or says nothing of the body.

        The outcomes of the first `exact` programs come in full. The others only serve to compare.
        """
        expressions = [self._preparation_and_rest(call) for call in calls]
        return self._run(programs, calls, expressions, exact, is_hurried=True)

    def alone(self, call: Call) -> Gave:
        """What its whole expression gives, in a process that has made no other call."""
        expressions = [("", self.expression(call))]
        [outcomes] = self._run([self.program], [call], expressions, exact=1, is_hurried=False)
        return outcomes.get(call, {})

    def expression(self, call: Call) -> str:
        return as_expression(self._naming.respelled(call.statements, self.origins))

    def _preparation_and_rest(self, call: Call) -> tuple[str, str]:
        statements = self._naming.respelled(call.statements, self.origins)
        split = len(call.setup)
        return as_expression(statements[:split]), as_expression(statements[split:])

    @functools.cached_property
    def _naming(self) -> Naming:
        """It is made late, since only a run tells `origins` the function's own module."""
        module = self.origins.get(self.function.qualname.partition(".")[0], "")
        return Naming(self.function.module.tree, module.rpartition(".")[2], may_import=False)

    def _run(
        self,
        programs: Sequence[Program],
        calls: Sequence[Call],
        expressions: list[tuple[str, str]],
        exact: int,
        *,
        is_hurried: bool,
    ) -> list[dict[Call, Gave]]:
        trial = Trial(
            bodies=[self._suite.runner.code_of(program) for program in programs],
            calls=expressions,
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
        ends = deadline_after(seconds, self._suite)
        report = self._suite.run(self.program, dataclasses.replace(limits, ends=ends))
        self.origins |= report.get("origins", {})
        self.members |= report.get("members", {})
        for callee, values in report.get("defaults", {}).items():
            self.defaults.setdefault(callee, {}).update(values)
        return report
