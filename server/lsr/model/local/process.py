"""The local model as the server sees it: weights in a child process that may die."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from lsr.core import log
from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, ModelCrashError, Stopped
from lsr.core.protocols import NextTokens, Notify, Prefix, Prompt, Reading
from lsr.core.settings import Settings
from lsr.model.local.child import ModelProcess
from lsr.model.local.offload import Offload
from lsr.model.local.pace import Pace
from lsr.model.local.routes import ON_CPU, Route, routes_for
from lsr.model.speeds import note_speed


class LocalModel:
    gives_probabilities = True
    can_draw = False
    only_chats = False

    def __init__(self, path: Path, settings: Settings, notify: Notify) -> None:
        self.path = path
        self._settings = settings
        self._notify = notify
        self._process: ModelProcess | None = None
        self._loading: ModelProcess | None = None
        self._cancel_loading = Cancel()
        self._route = ON_CPU
        self._failed: set[Route] = set()
        self.plan = Offload(layers=0, total_layers=0, width=1)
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
    def context(self) -> float:
        return self.plan.context

    @property
    def is_loaded(self) -> bool:
        return self._process is not None

    def load(self) -> None:
        if self.is_loaded:
            return
        self._cancel_loading = Cancel()
        routes = [each for each in routes_for(self._settings.backend) if each not in self._failed]
        failures: dict[Route, LsrError] = {}
        for route in routes:
            try:
                self._start(route)
                break
            except LsrError as error:
                if self._cancel_loading.is_set() or not route.may_blame_gpu():
                    raise
                failures[route] = error
        # They are remembered only now: had the CPU failed too, the fault would be the model's.
        if failures:
            self._failed.update(failures)
            self._tell_of(next(iter(failures.values())))

    def abandon_loading(self) -> None:
        """From another thread. The `load` in progress fails."""
        if process := self._loading:
            self._cancel_loading.set()
            process.kill()

    def _tell_of(self, error: LsrError) -> None:
        if not self.is_loaded:
            instead = "Going on without it"
        elif self.plan.layers:
            instead = "Using LSR's own GPU support"
        else:
            instead = "Using the CPU"
        self._notify(f"A GPU build has failed: {error.cause}. {instead}; `lsr doctor` says more.")

    def _start(self, route: Route) -> None:
        self.close()
        self._route = route
        settings = self._settings
        if not route.uses_gpu:
            settings = dataclasses.replace(settings, backend="cpu")
        process = ModelProcess(route.libraries, uses_gpu=route.uses_gpu)
        self._loading = process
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

    def call(self, method: str, *arguments: Any, cancel: Cancel = NEVER, **keywords: Any) -> Any:
        """One of `Host`'s methods."""
        self.load()
        assert self._process
        try:
            return self._process.call(method, *arguments, cancel=cancel, **keywords)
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
            self.close()  # Otherwise its reply would be taken for the next call's.
            raise

    def encode(self, prompt: Prompt, cancel: Cancel | None = None) -> Prefix:
        return cast(Prefix, self.call("encode", prompt))

    def encode_cursor(self, before: str, after: str) -> Prefix:
        return cast(Prefix, self.call("encode_cursor", before, after))

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        answers, tokens, self._pace = self.call(
            "next_tokens", prefixes, may_ask=cancel is not None, cancel=cancel or NEVER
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
        """It only works when it is asked, so there is nothing to stop."""
        if self._pace.reading_speed:
            note_speed(self.path, self._settings, self._pace.reading_speed)

    def forget(self) -> None:
        self.call("forget")

    def close(self) -> None:
        """Frees the model's memory. A later call loads it again."""
        process = self._process
        self._process = None
        if process:
            process.close()
