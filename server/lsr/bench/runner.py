"""Runs the product's own `generate` on a task, then scores its answer on the hidden tests."""

import contextlib
import dataclasses
import functools
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsr.api import STRATEGIES, LsrError, Program, Settings, Target
from lsr.api.measuring import PARTS, MeasuringClient, Parameters
from lsr.bench.origin import machine, revision
from lsr.bench.projects import Exercise
from lsr.bench.results import Run, Stage
from lsr.bench.tasks import Part, Task
from lsr.bench.user import stages_of

_HIDDEN_SECONDS = 10.0


@dataclass(frozen=True)
class Variant:
    """A strategy and its parameters, written as `lsr-paper:c=2:n=10`."""

    label: str
    strategy: str
    parameters: Parameters

    @classmethod
    def parse(cls, label: str) -> "Variant":
        name, *pairs = label.split(":")
        if name not in STRATEGIES:
            raise LsrError(f"There is no strategy {name!r}", f"choose from {', '.join(STRATEGIES)}")
        given = dict(pair.partition("=")[::2] for pair in pairs)
        parts = given.pop("without", "").split("+")
        try:
            parameters = Parameters(
                exploration=float(given.pop("c", Parameters.exploration)),
                children=int(given.pop("m")) if "m" in given else None,
                rollouts=int(given.pop("n")) if "n" in given else None,
                temperature=float(given.pop("t", Parameters.temperature)),
                without=frozenset(filter(None, parts)),
            )
            is_narrow = parameters.children is not None and parameters.children < 1
            if given or is_narrow or not parameters.without <= set(PARTS):
                raise ValueError
        except ValueError:
            raise LsrError(
                f"{label!r} has a bad parameter",
                f"give numbers for c, m, n or t, or without= and some of {'+'.join(PARTS)}",
            ) from None
        return cls(label, name, parameters)


class Bench:
    def __init__(
        self,
        settings: Settings,
        notify: Callable[[str], None],
        tokens: int,
        record: Path | None,
        answers: int = 0,
    ) -> None:
        self._settings = settings
        self._tokens = tokens
        self._answers = answers
        self.client = MeasuringClient(notify, record)
        self._folders = contextlib.ExitStack()
        # Those of one task, whose tests stay found and warm from one run to the next.
        self._targets: dict[tuple[Task, Part], Target] = {}
        self._passes_hidden = functools.lru_cache(maxsize=64)(self._score)

    def planned(self, task: Task | Exercise, variant: Variant, seed: int) -> Run:
        settings = self._settings
        model = (
            f"remote:{settings.remote_model}" if settings.remote_url else Path(settings.model).name
        )
        run = Run(task.id, variant.label, seed, model, settings.budget, token_budget=self._tokens)
        return dataclasses.replace(
            run, revision=revision(), machine=machine(), answers=self._answers
        )

    def run(self, task: Task | Exercise, variant: Variant, seed: int) -> Run:
        target = self._target(task, "public") if isinstance(task, Task) else task.target
        settings = dataclasses.replace(target.settings, strategy=variant.strategy)
        target = dataclasses.replace(target, settings=settings)
        self.client.set_buffers({} if isinstance(task, Task) else {target.path: task.text})
        search = self.client.cold_search(target, variant.parameters, seed, self._tokens, task.mode)
        improvements = []
        best = None
        phase = ""
        examples_after = None
        try:
            for end in search:
                phase = end.phase
                if end.best and end.best is not best and not end.best.verdict.unconfirmed:
                    best = end.best
                    improvements.append((round(end.seconds, 3), end.tokens, best.verdict.share))
                    passed_at = time.monotonic()
                if (
                    self._answers
                    and end.verified
                    and end.phase != "confirming"
                    and examples_after is None
                ):
                    search.review()
                    examples_after = round(time.monotonic() - passed_at, 3)
        except LsrError as error:
            if phase != "finding tests" or error.code == "interpreter":
                raise  # Not the task's fault: stop, so that a rerun resumes here.
            return dataclasses.replace(self.planned(task, variant, seed), error=str(error))
        # A project has no hidden tests: its whole suite has confirmed the pass.
        is_right = end.verified
        if best and isinstance(task, Task):
            is_right = self._passes_hidden(task, best.program)
        stages: tuple[Stage, ...] = ()
        if self._answers and isinstance(task, Task):
            reference = functools.partial(self.client.outcome_of, self._target(task, "reference"))
            stages = stages_of(
                search, self._answers, reference, functools.partial(self._passes_hidden, task)
            )
        return dataclasses.replace(
            self.planned(task, variant, seed),
            stages=stages,
            examples_after=examples_after,
            public=end.verified,
            hidden=is_right,
            seconds=round(end.seconds, 3),
            tokens=end.tokens,
            candidates=end.candidates,
            improvements=tuple(improvements),
            body=best.program.body if best else "",
        )

    def _score(self, task: Task, program: Program) -> bool:
        return self.client.passes(self._target(task, "hidden"), program)

    def _target(self, task: Task, part: Part) -> Target:
        if any(other != task for other, _ in self._targets):
            self._targets.clear()
            self._folders.close()
        if (task, part) not in self._targets:
            folder = self._folders.enter_context(tempfile.TemporaryDirectory(prefix="lsr-task-"))
            root = Path(folder).resolve()
            settings = self._settings
            if part == "hidden":
                settings = dataclasses.replace(settings, test_timeout=_HIDDEN_SECONDS)
            path = task.lay_out(root, part)
            self._targets[task, part] = Target(
                path, task.name, root, settings, ("test_solution.py",)
            )
        return self._targets[task, part]

    def close(self) -> None:
        self.client.close()
        self._folders.close()
