"""Holds the one model that the settings call for, and loads it on first use."""

import contextlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, NoBodyError
from lsr.core.protocols import Model, Notify
from lsr.core.recording import Recording
from lsr.core.settings import Settings
from lsr.model.local.offload import needs_a_large_context
from lsr.model.local.process import LocalModel
from lsr.model.local.warming import Warming
from lsr.model.recorded import RecordedModel
from lsr.model.speeds import known_speed
from lsr.model.store import files

if TYPE_CHECKING:
    from lsr.model.remote.model import RemoteModel


def identity_of(settings: Settings) -> tuple[object, ...]:
    """Which model this is, however it is run. Fails if it is not on disk."""
    if settings.remote_url:
        return settings.remote_url, settings.remote_model
    if settings.remote_model:
        raise LsrError(
            f"`remote_model` names {settings.remote_model}, but `remote_url` names no server",
            "give the server's address too, or leave `remote_model` out",
        )
    path = files.locate(settings.model)
    return path, path.stat().st_mtime_ns


class ModelHolder:
    def __init__(self, notify: Notify, recording: Recording | None = None) -> None:
        self._tell_user = notify
        self._recording = recording
        # What the user has been told about the present model.
        self.notices: list[str] = []
        self._model: Model | None = None
        self._key: object = None
        self.local: LocalModel | None = None
        self.remote: RemoteModel | None = None
        self._warming: Warming | None = None

    def is_warm(self, settings: Settings) -> bool:
        """Whether these settings' local model is in memory."""
        return bool(self.local and self.local.is_loaded) and self._key == _key_of(settings)

    def speed(self, settings: Settings) -> float | None:
        """How many tokens of a prompt it reads in a second, if that is known. Loads nothing."""
        # A server's hardware is unknown and mostly fast. With a recording, time means nothing.
        if settings.remote_url or self._recording:
            return math.inf
        try:
            return known_speed(files.locate(settings.model), settings)
        except LsrError:  # A prompt can be shown without its model.
            return None

    def warm_up(self, settings: Settings) -> Warming | None:
        """Start loading a local model, unless that is under way. The next `get` waits for it."""
        if settings.remote_url or self._warming:
            return None
        self._choose(settings, NEVER)
        if self.local:
            self._warming = Warming(self.local)
        return self._warming

    def get(self, settings: Settings, cancel: Cancel = NEVER) -> Model:
        if self._warming:
            self._warming.finish(cancel)
            self._warming = None
        model = self._choose(settings, cancel)
        if self.local:
            self.local.load()
        if self.remote:
            self.remote.allow(settings.budget)
        return model

    @contextlib.contextmanager
    def naming_the_server(self) -> Iterator[None]:
        """Around a search, which does not know whose replies it reads."""
        try:
            yield
        except NoBodyError as error:
            assert self.remote
            raise self.remote.blamed_for(error.cause) from None

    def _choose(self, settings: Settings, cancel: Cancel) -> Model:
        key = _key_of(settings)
        if self._model is None or key != self._key:
            self.close()
            self._model = None
            self.local = None
            self.remote = None
            self.notices = []
            self._model = self._open(settings, cancel)
            self._key = key
        return self._model

    def _open(self, settings: Settings, cancel: Cancel) -> Model:
        if settings.remote_url:
            return self._open_remote(settings, cancel)
        return self._open_local(settings)

    def _open_local(self, settings: Settings) -> Model:
        path = files.locate(settings.model)
        self.local = LocalModel(path, settings, self._notify)
        if self._recording:
            return RecordedModel(self.local, path, self._recording, settings.batch)
        return self.local

    def _open_remote(self, settings: Settings, cancel: Cancel) -> Model:
        if self._recording:
            raise LsrError("Only a local model can be recorded", "leave the server or the file out")
        from lsr.model.remote.model import RemoteModel  # httpx is slow to import.

        self.remote = RemoteModel(settings, cancel)
        for notice in self.remote.notices:
            self._notify(notice)
        return self.remote

    def _notify(self, notice: str) -> None:
        self.notices.append(notice)
        self._tell_user(notice)

    def close(self) -> None:
        """Frees the model. The next `get` loads it again."""
        if self._warming:
            self._warming.abandon()
            self._warming = None
        if self._model:
            self._model.close()


def _key_of(settings: Settings) -> tuple[object, ...]:
    """When this changes, the model has to be opened again."""
    key = (*identity_of(settings), settings.batch)
    if settings.remote_url:
        return key
    is_large = needs_a_large_context(settings)
    return (*key, settings.backend, settings.gpu_layers, settings.threads, is_large)
