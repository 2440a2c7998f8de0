"""Runs the product's own `generate` on a task, then scores its answer on the hidden tests."""

import contextlib
import dataclasses
import functools
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsr.actions.check import check
from lsr.actions.engines import Engines
from lsr.actions.generate import Generation
from lsr.actions.job import Job
from lsr.actions.lab import Lab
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


class Bench:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self._settings = settings
        self._lab, self._engines = Lab(notify), Engines(notify)
        self._passes_hidden = functools.lru_cache(maxsize=64)(self._score)

    def planned(self, task: Task, variant: Variant, seed: int) -> Run:
        settings = self._settings
        model = (
            f"remote:{settings.remote_model}" if settings.remote_url else Path(settings.model).name
        )
        return Run(task.id, variant.label, seed, model, settings.budget)

    def run(self, task: Task, variant: Variant, seed: int) -> Run:
        self._engines.get(self._settings).forget()  # Or a run would inherit the last one's prompt.
        sampling = Sampling(temperature=variant.temperature, seed=seed)
        generation = Generation(self._lab, self._engines, "generate", sampling, variant.parameters)
        improvements, best = [], None
        with self._job(task, hidden=False, strategy=variant.strategy) as job:
            try:
                for end in generation.run(job):
                    if end.best and end.best is not best:
                        best = end.best
                        improvements.append(
                            (round(end.seconds, 3), end.tokens, best.verdict.reward)
                        )
            except LsrError as error:
                if generation.search or (
                    generation.prepared and not generation.prepared.suite.selection.obstacles
                ):
                    raise  # The engine's fault, not the task's: stop, so that a rerun resumes here.
                return dataclasses.replace(self.planned(task, variant, seed), error=str(error))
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
        with self._job(task, hidden=True) as job:
            return check(job, self._lab, program)[0].is_pass

    @contextlib.contextmanager
    def _job(self, task: Task, hidden: bool, strategy: str = "lsr") -> Iterator[Job]:
        timeout = _HIDDEN_SECONDS if hidden else self._settings.test_timeout
        settings = dataclasses.replace(self._settings, strategy=strategy, test_timeout=timeout)
        with tempfile.TemporaryDirectory(prefix="lsr-task-") as name, contextlib.closing(self._lab):
            root = Path(name).resolve()
            yield Job(task.lay_out(root, hidden), task.name, root, settings, ("test_solution.py",))

    def close(self) -> None:
        self._engines.close()
