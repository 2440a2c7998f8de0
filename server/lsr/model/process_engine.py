"""The local engine as the server sees it: a model in a child process that may die."""

import contextlib
import dataclasses
import itertools
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lsr.core.errors import EngineCrashError, LsrError
from lsr.core.protocols import Branch, Brief, Line, Request, Sampling
from lsr.core.settings import Settings
from lsr.model import gpu_builds

_writer_keys = itertools.count()


class ModelProcess:
    def __init__(self, libraries: Path | None = None) -> None:
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        if libraries:
            environment["LLAMA_CPP_LIB_PATH"] = str(libraries)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._process = subprocess.Popen(
            # -P: a workspace in the current directory must not be able to shadow our imports.
            [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", "lsr.model.host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
        )

    def call(self, method: str, *arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise EngineCrashError(
                f"The model's process died ({self._last_words()}); try again, or choose a "
                "smaller model if memory ran out."
            ) from None
        if isinstance(reply, LsrError):
            raise reply
        return reply

    def _last_words(self) -> str:
        self._process.kill()
        status = self._process.wait()
        with contextlib.suppress(ValueError):
            self._log.seek(0)
            if said := self._log.read().decode(errors="replace").strip().rpartition("\n")[2]:
                return said[:200]
        return f"signal {-status}" if status < 0 else f"status {status}"

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            self._log.close()


class ProcessEngine:
    gives_probabilities = True

    def __init__(self, path: Path, settings: Settings, notify: Callable[[str], None]) -> None:
        self._path, self._settings, self._notify = path, settings, notify
        self._process: ModelProcess | None = None
        self.placement: dict[str, Any] = {}

    @property
    def is_loaded(self) -> bool:
        return self._process is not None

    def load(self) -> None:
        if self.is_loaded:
            return
        libraries = gpu_builds.installed(self._settings.backend)
        try:
            self._start(libraries, self._settings)
        except LsrError as error:
            if not (libraries or self._has_gpu()):
                raise
            # If the CPU fails too, the fault is the model's, and that is the one to report.
            self._start(None, dataclasses.replace(self._settings, backend="cpu"))
            self._fall_back(error)

    def _has_gpu(self) -> bool:
        if self._settings.backend == "cpu":
            return False
        with contextlib.closing(ModelProcess()) as probe, contextlib.suppress(LsrError):
            return bool(probe.call("runtime")["gpus"])
        return False

    def _fall_back(self, error: LsrError) -> None:
        reason = str(error).partition(";")[0]
        self._notify(f"The GPU cannot be used: {reason}. Using the CPU; `lsr doctor` says more.")
        self._settings = dataclasses.replace(self._settings, backend="cpu")

    def _start(self, libraries: Path | None, settings: Settings) -> None:
        self.close()
        self._process = ModelProcess(libraries)
        try:
            self.placement = self._process.call("load", self._path, settings)
        except BaseException:
            self.close()
            raise

    def call(self, method: str, *arguments: Any) -> Any:
        self.load()
        assert self._process
        try:
            return self._process.call(method, *arguments)
        except EngineCrashError as error:
            self.close()
            if self.placement["layers"]:
                self._fall_back(error)
            raise

    def writer(self, brief: Brief, sampling: Sampling) -> "ProcessWriter":
        return ProcessWriter(self, brief, sampling)

    def continuation(self, before: str, after: str) -> tuple[str, bool]:
        text, whole = self.call("continuation", before, after)
        return text, whole

    def forget(self) -> None:
        self.call("forget")

    def close(self) -> None:
        """Frees the model's memory. A later call loads it again."""
        process, self._process = self._process, None
        if process:
            process.close()


class ProcessWriter:
    def __init__(self, engine: ProcessEngine, brief: Brief, sampling: Sampling) -> None:
        self._engine, self._brief, self._sampling = engine, brief, sampling
        self._key = next(_writer_keys)
        self.indent, self.tokens = brief.indent, 0
        self.width: int = engine.placement["width"]

    def _call(self, method: str, *arguments: Any) -> Any:
        # Should the host have lost this writer, its successor must not repeat the same samples.
        seed = self._sampling.seed + 7919 * self.tokens
        sampling = dataclasses.replace(self._sampling, seed=seed)
        result, tokens, self.width = self._engine.call(
            "write", self._key, self._brief, sampling, method, *arguments
        )
        self.tokens += tokens
        return result

    def start(self, request: Request) -> int:
        return int(self._call("start", request))

    def stop(self, stream: int, retire: bool = False) -> None:
        if self._engine.is_loaded:
            self._call("stop", stream, retire)

    def advance(self) -> list[Line]:
        return list(self._call("advance"))

    def alternatives(self, contexts: Sequence[str], count: int) -> list[list[Branch]] | None:
        branches: list[list[Branch]] | None = self._call("alternatives", contexts, count)
        return branches
