"""Checks each part of the installation, with a remedy for each problem."""

import contextlib
import platform
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lsr import __version__
from lsr.actions.engines import Engines
from lsr.actions.gpu import gpus_seen_by
from lsr.core.errors import LsrError, ModelMissingError
from lsr.core.protocols import Brief, Engine, Request, Sampling
from lsr.core.settings import Settings
from lsr.model import gpu_builds, store
from lsr.model.process_engine import ModelProcess, ProcessEngine
from lsr.testing.interpreter import find_interpreter
from lsr.testing.worker import Worker, gaps_in

_SLOW_TOKENS_PER_SECOND = 15
_SAMPLE = Brief("median", (), "", "def median(numbers):\n", '    """The middle value."""\n', "    ")


@dataclass(frozen=True)
class Finding:
    topic: str
    # A "note" is worth knowing; only a "problem" keeps LSR from working.
    level: Literal["ok", "note", "problem"]
    detail: str


def examine(root: Path, settings: Settings) -> Iterator[Finding]:
    yield Finding(
        "LSR",
        "ok",
        f"{__version__} on Python {platform.python_version()}, {platform.platform()}",
    )
    for topic, part in (
        ("runtime", _runtime(settings)),
        ("model", _model(settings)),
        ("interpreter", _tests(root, settings)),
    ):
        try:
            yield from part
        except LsrError as error:
            yield Finding(
                topic, "note" if isinstance(error, ModelMissingError) else "problem", str(error)
            )


def _runtime(settings: Settings) -> Iterator[Finding]:
    with contextlib.closing(ModelProcess()) as process:
        try:
            runtime = process.call("runtime")
        except LsrError as error:
            reason = str(error).rpartition(";")[0]
            raise LsrError(
                f"{reason}; install LSR again, from the VSIX or the wheels of `make wheel`."
            ) from None
    features = " ".join(re.findall(r"(\w+) = 1", runtime["features"]))
    yield Finding(
        "runtime", "ok", f"llama-cpp-python {runtime['version']}; CPU features: {features}"
    )
    if libraries := gpu_builds.installed(settings.backend):
        runtime["gpus"] = gpus_seen_by(libraries)
    build = gpu_builds.detect()
    if runtime["gpus"]:
        yield Finding("GPU", "ok", ", ".join(runtime["gpus"]))
    elif build:
        yield Finding(
            "GPU",
            "note",
            f"A {build.backend} device is present but unused; run `lsr gpu` to install its build.",
        )
    else:
        yield Finding("GPU", "ok", "none found; the CPU is used")


def _model(settings: Settings) -> Iterator[Finding]:
    notices: list[str] = []
    with contextlib.closing(Engines(notices.append)) as engines:
        engine = engines.get(settings)
        yield from (Finding("engine", "note", notice) for notice in notices)
        if isinstance(engine, ProcessEngine):
            layers = "{layers} of {total_layers} layers on the GPU".format(**engine.placement)
            yield Finding("model", "ok", f"{store.locate(settings.model)}; {layers}")
        speed = _tokens_per_second(engine)
    slow = speed < _SLOW_TOKENS_PER_SECOND
    remedy = (
        "; that allows few candidates, so choose a smaller model or raise `budget`" if slow else ""
    )
    yield Finding(
        "speed", "note" if slow else "ok", f"{speed:.0f} tokens per second in a search{remedy}"
    )


def _tokens_per_second(engine: Engine, seconds: float = 2.0) -> float:
    writer = engine.writer(_SAMPLE, Sampling(temperature=1.5))
    streams = {writer.start(Request()) for _ in range(writer.width)}
    began, before = None, 0
    while began is None or time.monotonic() - began < seconds:
        lines = writer.advance()
        if lines and began is None:  # The prompt has been read.
            began, before = time.monotonic(), writer.tokens
        streams |= {writer.start(Request()) for line in lines if line.last}
    for stream in streams:
        writer.stop(stream)
    return (writer.tokens - before) / (time.monotonic() - began)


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
    yield Finding(
        "sandbox", "note" if gaps else "ok", f"{', '.join(hello['layers'])}. {gaps}".strip(". ")
    )
