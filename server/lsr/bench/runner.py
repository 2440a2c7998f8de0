"""Runs the product's own `generate` on a task, then scores its answer on the hidden tests."""

import dataclasses
import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsr.actions.check import check
from lsr.actions.engines import Engines
from lsr.actions.generate import Generation
from lsr.actions.job import Job
from lsr.actions.lab import Lab
from lsr.bench.origin import machine, revision
from lsr.bench.results import Run
from lsr.bench.tasks import Task
from lsr.core.errors import LsrError
from lsr.core.protocols import Sampling
from lsr.core.settings import STRATEGIES, Settings
from lsr.core.verdict import Program
from lsr.search.adaptive import PARTS
from lsr.search.base import Parameters

_HIDDEN_SECONDS = 10.0
# Names that `without=` accepts beside the parts. `lsr` is always without "merge" and "loops".
_OTHER_NAMES = {"distinct": "deviate", "merge": "", "loops": ""}


@dataclass(frozen=True)
class Variant:
    """A strategy and its parameters, written as `lsr-paper:c=2:n=10`."""

    label: str
    strategy: str
    parameters: Parameters
    temperature: float

    @classmethod
    def parse(cls, label: str) -> "Variant":
        name, *pairs = label.split(":")
        if name not in STRATEGIES:
            raise LsrError(f"There is no strategy {name!r}; choose from {', '.join(STRATEGIES)}.")
        given = dict(pair.partition("=")[::2] for pair in pairs)
        parts = (_OTHER_NAMES.get(part, part) for part in given.pop("without", "").split("+"))
        try:
            parameters = Parameters(
                exploration=float(given.pop("c", Parameters.exploration)),
                children=int(given.pop("m", Parameters.children)),
                rollouts=int(given.pop("n")) if "n" in given else None,
                without=frozenset(filter(None, parts)),
            )
            temperature = float(given.pop("t", Sampling.temperature))
            if given or parameters.children < 1 or not parameters.without <= set(PARTS):
                raise ValueError
        except ValueError:
            raise LsrError(
                f"{label!r} has a bad parameter; give numbers for c, m, n or t, "
                f"or without= and some of {'+'.join(PARTS)}."
            ) from None
        return cls(label, name, parameters, temperature)


class _Workspace:
    """A task's files, whose tests stay found and warm from one run to the next."""

    def __init__(
        self, task: Task, hidden: bool, settings: Settings, notify: Callable[[str], None]
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="lsr-task-")
        root = Path(self._folder.name).resolve()
        if hidden:
            settings = dataclasses.replace(settings, test_timeout=_HIDDEN_SECONDS)
        self.job = Job(task.lay_out(root, hidden), task.name, root, settings, ("test_solution.py",))
        self.lab = Lab(notify, watch=True)

    def close(self) -> None:
        self.lab.close()
        self._folder.cleanup()


class Bench:
    def __init__(self, settings: Settings, notify: Callable[[str], None], tokens: int) -> None:
        self._tokens = tokens
        self._settings, self._notify, self._engines = settings, notify, Engines(notify)
        self._workspaces: dict[tuple[Task, bool], _Workspace] = {}
        self._passes_hidden = functools.lru_cache(maxsize=64)(self._score)

    def planned(self, task: Task, variant: Variant, seed: int) -> Run:
        settings = self._settings
        model = (
            f"remote:{settings.remote_model}" if settings.remote_url else Path(settings.model).name
        )
        run = Run(task.id, variant.label, seed, model, settings.budget, token_budget=self._tokens)
        return dataclasses.replace(run, revision=revision(), machine=machine())

    def run(self, task: Task, variant: Variant, seed: int) -> Run:
        self._engines.get(self._settings).forget()  # Or a run would inherit the last one's prompt.
        sampling = Sampling(temperature=variant.temperature, seed=seed)
        public = self._workspace(task, hidden=False)
        generation = Generation(public.lab, self._engines, "generate", sampling, variant.parameters)
        generation.token_budget = self._tokens
        settings = dataclasses.replace(self._settings, strategy=variant.strategy)
        improvements, best = [], None
        try:
            for end in generation.run(dataclasses.replace(public.job, settings=settings)):
                if end.best and end.best is not best:
                    best = end.best
                    improvements.append((round(end.seconds, 3), end.tokens, best.verdict.reward))
        except LsrError as error:
            if generation.search or (
                generation.prepared and not generation.prepared.suite.selection.obstacles
            ):
                raise  # The engine's fault, not the task's: stop, so that a rerun resumes here.
            return dataclasses.replace(self.planned(task, variant, seed), error=str(error))
        suite = generation.prepared and generation.prepared.suite
        if not (suite and suite.is_fast and suite.runner.worker.is_running):
            public.lab.close()  # Or the next run would spend its own time on what this one spoilt.
        return dataclasses.replace(
            self.planned(task, variant, seed),
            public=bool(best and best.verdict.is_pass),
            hidden=bool(best and self._passes_hidden(task, best.program)),
            seconds=round(end.seconds, 3),
            tokens=end.tokens,
            candidates=end.candidates,
            improvements=tuple(improvements),
            body=best.program.body if best else "",
        )

    def _score(self, task: Task, program: Program) -> bool:
        hidden = self._workspace(task, hidden=True)
        return check(hidden.job, hidden.lab, program)[0].is_pass

    def _workspace(self, task: Task, hidden: bool) -> _Workspace:
        if any(other != task for other, _ in self._workspaces):
            self._close_workspaces()
        if (task, hidden) not in self._workspaces:
            self._workspaces[task, hidden] = _Workspace(task, hidden, self._settings, self._notify)
        return self._workspaces[task, hidden]

    def _close_workspaces(self) -> None:
        while self._workspaces:
            self._workspaces.popitem()[1].close()

    def close(self) -> None:
        self._close_workspaces()
        self._engines.close()
