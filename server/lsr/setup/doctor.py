"""Checks each part of the installation, with a remedy for each problem."""

import contextlib
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lsr.core.errors import Code, LsrError, ModelMissingError
from lsr.core.settings import Settings
from lsr.core.version import __version__
from lsr.judge.run.worker import Worker, gaps_in
from lsr.model.holder import identity_of
from lsr.model.local.child import ModelProcess, gpus_seen_by
from lsr.model.store import gpu_builds
from lsr.session.resources import Resources
from lsr.setup.gpu import names_of
from lsr.setup.models import recommended_here
from lsr.setup.speed import SLOW_TOKENS_PER_SECOND, tokens_per_second
from lsr.workspace.interpreter import find_interpreter


@dataclass(frozen=True)
class Finding:
    topic: str
    # A "note" is worth knowing; only a "problem" keeps LSR from working.
    level: Literal["ok", "note", "problem"]
    detail: str
    code: Code | None = None

    def __str__(self) -> str:
        return f"{self.level:<8} {self.topic:<12} {self.detail}"


def examine(resources: Resources, root: Path, settings: Settings) -> Iterator[Finding]:
    yield Finding(
        "LSR",
        "ok",
        f"{__version__} on Python {platform.python_version()}, {platform.platform()}",
    )
    for topic, part in (
        ("runtime", _runtime(settings)),
        ("model", _model(resources, settings)),
        ("interpreter", _tests(root, settings)),
    ):
        try:
            yield from part
        except LsrError as error:
            is_missing = isinstance(error, ModelMissingError)
            yield Finding(topic, "note" if is_missing else "problem", str(error), error.code)


def _runtime(settings: Settings) -> Iterator[Finding]:
    with contextlib.closing(ModelProcess()) as process:
        try:
            runtime = process.call("runtime")
        except LsrError as error:
            raise LsrError(
                error.cause, "install LSR again, from the VSIX or the wheels of `make wheel`"
            ) from None
    features = " ".join(re.findall(r"(\w+) = 1", runtime["features"]))
    yield Finding(
        "runtime", "ok", f"llama-cpp-python {runtime['version']}; CPU features: {features}"
    )
    yield from _gpu(settings)


def _gpu(settings: Settings) -> Iterator[Finding]:
    if settings.backend == "cpu":
        yield Finding("GPU", "ok", "not used, since `backend` is cpu")
        return
    for libraries in gpu_builds.libraries_to_try(settings.backend):
        name = f"The build {libraries.name}" if libraries else "LSR's own build"
        try:
            if gpus := gpus_seen_by(libraries):
                yield Finding("GPU", "ok", f"{name} uses {names_of(gpus)}")
                return
        except LsrError as error:
            yield Finding("GPU", "note", f"{name} fails: {error.cause}. Update the driver.")
    if build := gpu_builds.detect():
        yield Finding(
            "GPU",
            "note",
            f"A {build.backend} device is present but unused; run `lsr gpu` to install its build.",
        )
    else:
        yield Finding("GPU", "ok", "none found; the CPU is used")


def _model(resources: Resources, settings: Settings) -> Iterator[Finding]:
    """With the client's own model: a second one might not fit in memory."""
    if not settings.remote_url:
        yield _about_the_machine(settings)
    where, *_ = identity_of(settings)
    if resources.is_searching:
        yield Finding("model", "note", "in use by a search; ask again when that has ended")
        return
    with resources.turn:
        speed = tokens_per_second(resources.models.get(settings))
        local = resources.models.local
    yield from (Finding("engine", "note", notice) for notice in resources.models.notices)
    if local:
        layers = f"{local.plan.layers} of {local.plan.total_layers} layers on the GPU"
        yield Finding("model", "ok", f"{where}; {layers}")
    else:
        yield Finding("model", "ok", f"the server's {settings.remote_model or 'first model'}")
    yield _about_speed(speed)


def _about_the_machine(settings: Settings) -> Finding:
    best = recommended_here(settings.backend)
    if settings.model == best:
        return Finding("machine", "ok", f"{best} is the model recommended for it")
    remedy = f"to use that, run `lsr model pull {best}` and set `model`"
    return Finding("machine", "ok", f"{best} is the model recommended for it; {remedy}")


def _about_speed(speed: float) -> Finding:
    measured = f"{speed:.0f} tokens per second in a search"
    if speed >= SLOW_TOKENS_PER_SECOND:
        return Finding("speed", "ok", measured)
    remedy = "that allows few candidates, so choose a smaller model or raise `budget`"
    return Finding("speed", "note", f"{measured}; {remedy}")


def _tests(root: Path, settings: Settings) -> Iterator[Finding]:
    python = find_interpreter(settings.python, root)
    with contextlib.closing(Worker(python, root, settings)) as worker:
        worker.start()
    hello = worker.hello
    yield Finding("interpreter", "ok", f"{python} (Python {hello['python']})")
    if hello["pytest"]:
        yield Finding("test runner", "ok", f"pytest {hello['pytest']}")
    else:
        yield Finding(
            "test runner",
            "note",
            "unittest and doctest only; install pytest there to run pytest tests",
        )
    gaps = gaps_in(hello["layers"])
    layers = ", ".join(hello["layers"])
    yield Finding("sandbox", "note" if gaps else "ok", f"{layers}. {gaps}".strip(". "))
