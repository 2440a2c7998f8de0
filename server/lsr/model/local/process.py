"""The local model as the server sees it: weights in a child process that may die."""

import contextlib
import dataclasses
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from lsr.core import log
from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, ModelCrashError, Stopped
from lsr.core.protocols import NextTokens, Notify, Prefix, Prompt, Reading
from lsr.core.settings import Settings
from lsr.model.local.host import SHOULD_STOP
from lsr.model.local.offload import Gpu, Plan
from lsr.model.local.pace import Pace
from lsr.model.store import gpu_builds


class ModelProcess:
    def __init__(self, libraries: Path | None = None, *, uses_gpu: bool = True) -> None:
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        if not uses_gpu:  # Metal is linked in, and would start by itself.
            environment["GGML_METAL_DEVICES"] = "0"
        if libraries:
            environment["LLAMA_CPP_LIB_PATH"] = str(libraries)
            # A build's CUDA libraries lie beside it.
            search = "PATH" if sys.platform == "win32" else "LD_LIBRARY_PATH"
            folders = str(libraries), environment.get(search)
            environment[search] = os.pathsep.join(filter(None, folders))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._process = subprocess.Popen(
            # -P: a workspace in the current directory must not be able to shadow our imports.
            [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", "lsr.model.local.host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
            start_new_session=True,  # Ctrl-C is for us: it would look like a crash of the model.
        )

    def call(self, method: str, *arguments: Any, cancel: Cancel = NEVER) -> Any:
        reply = self._exchange((method, arguments))
        while reply == SHOULD_STOP:
            reply = self._exchange(cancel.is_set())
        if isinstance(reply, LsrError):
            raise reply
        return reply

    def _exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise ModelCrashError(
                f"The model's process died ({self._last_words()})",
                "try again, or choose a smaller model if memory ran out",
            ) from None

    def _last_words(self) -> str:
        self._process.kill()
        status = self._process.wait()
        with contextlib.suppress(ValueError):
            self._log.seek(0)
            if said := self._log.read().decode(errors="replace").strip().rpartition("\n")[2]:
                return said[:200]
        return f"signal {-status}" if status < 0 else f"status {status}"

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            self._log.close()


def gpus_seen_by(libraries: Path | None) -> list[Gpu]:
    """By a build from `lsr gpu`, or with None by LSR's own. A broken one raises."""
    with contextlib.closing(ModelProcess(libraries)) as process:
        return list(process.call("gpus"))


@dataclasses.dataclass(frozen=True)
class _Route:
    """One way to run the model."""

    libraries: Path | None = None
    installed_at: int = 0  # So that a new build gets its chance after the old one has failed.
    uses_gpu: bool = True


_ON_CPU = _Route(uses_gpu=False)


def _may_blame_gpu(route: _Route) -> bool:
    try:
        return route.uses_gpu and bool(route.libraries or gpus_seen_by(None))
    except LsrError:  # A driver that crashes when it is asked.
        return True


class LocalModel:
    gives_probabilities = True
    can_draw = False

    def __init__(self, path: Path, settings: Settings, notify: Notify) -> None:
        self.path = path
        self._settings = settings
        self._notify = notify
        self._process: ModelProcess | None = None
        self._loading: ModelProcess | None = None
        self._is_abandoned = False
        self._route = _ON_CPU
        self._failed: set[_Route] = set()
        self.plan = Plan(0, 0, 1)
        self.evaluated = 0
        self._pace = Pace()

    def width(self, finished: int) -> int:
        if self._settings.batch:
            return self._settings.batch if finished else 1
        return self._pace.width(finished, self.plan.width)

    @property
    def spare_cores(self) -> int:
        return self.plan.spare_cores

    @property
    def is_loaded(self) -> bool:
        return self._process is not None

    def load(self) -> None:
        if self.is_loaded:
            return
        self._is_abandoned = False
        failures: dict[_Route, LsrError] = {}
        for route in self._routes():
            try:
                self._start(route)
                break
            except LsrError as error:
                if self._is_abandoned or not _may_blame_gpu(route):
                    raise
                failures[route] = error
        # Only now: had the CPU failed too, the fault would be the model's.
        if failures:
            self._failed.update(failures)
            self._tell_of(next(iter(failures.values())))

    def _routes(self) -> list[_Route]:
        """A build from `lsr gpu`, LSR's own with Vulkan or Metal, and the CPU."""
        if self._settings.backend == "cpu":
            return [_ON_CPU]
        libraries = gpu_builds.installed(self._settings.backend)
        extra = [_Route(libraries, libraries.stat().st_ctime_ns)] if libraries else []
        return [route for route in (*extra, _Route(), _ON_CPU) if route not in self._failed]

    def abandon_loading(self) -> None:
        """From another thread. The `load` in progress fails."""
        if process := self._loading:
            self._is_abandoned = True
            process.kill()

    def _tell_of(self, error: LsrError) -> None:
        if self.is_loaded:
            instead = "Using LSR's own GPU support" if self.plan.layers else "Using the CPU"
        else:
            instead = "Going on without it"
        self._notify(f"A GPU build has failed: {error.cause}. {instead}; `lsr doctor` says more.")

    def _start(self, route: _Route) -> None:
        self.close()
        settings = self._settings
        self._route = route
        if not route.uses_gpu:
            settings = dataclasses.replace(settings, backend="cpu")
        process = self._loading = ModelProcess(route.libraries, uses_gpu=route.uses_gpu)
        try:
            if route.libraries and not process.call("gpus"):  # Its code for the CPU is slow.
                raise LsrError(f"{route.libraries.name} finds no GPU")
            self.plan = process.call("load", self.path, settings)
        except BaseException:
            process.close()
            raise
        finally:
            self._loading = None
        self._process = process
        log.event("model loaded", self.path, **dataclasses.asdict(self.plan))

    def call(self, method: str, *arguments: Any, cancel: Cancel = NEVER) -> Any:
        self.load()
        assert self._process
        try:
            return self._process.call(method, *arguments, cancel=cancel)
        except ModelCrashError as error:
            log.failure(error)
            self.close()
            if self.plan.layers:
                self._failed.add(self._route)
                self._tell_of(error)
            raise
        except LsrError:
            raise
        except BaseException:
            self.close()  # Or its reply would be taken for the next call's.
            raise

    def encode(self, prompt: Prompt) -> Prefix:
        return cast(Prefix, self.call("encode", prompt))

    def encode_cursor(self, before: str, after: str) -> Prefix:
        return cast(Prefix, self.call("encode_cursor", before, after))

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        answers, tokens, self._pace = self.call(
            "next_tokens", prefixes, bool(cancel), cancel=cancel or NEVER
        )
        self.evaluated += tokens
        return list(answers)

    def read(self, prompt: Prompt, cancel: Cancel | None = None) -> list[Reading]:
        cancel = cancel or NEVER
        while not cancel.is_set():
            readings, tokens = self.call("read", prompt, cancel=cancel)
            self.evaluated += tokens
            if readings is not None:
                return list(readings)
        raise Stopped

    def stop_writing(self) -> None:
        """It only works when it is asked."""

    def forget(self) -> None:
        self.call("forget")

    def close(self) -> None:
        """Frees the model's memory. A later call loads it again."""
        process = self._process
        self._process = None
        if process:
            process.close()
