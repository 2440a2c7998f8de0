"""Holds the one engine that the settings call for, and loads it on first use."""

from collections.abc import Callable

from lsr.core.protocols import Engine
from lsr.core.settings import Settings
from lsr.model import store
from lsr.model.process_engine import ProcessEngine


class Engines:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self.notify = notify
        self._engine: Engine | None = None
        self._key: object = None

    def require_model(self, settings: Settings) -> None:
        """Fail now, before the tests are looked for, if there is no model to use."""
        if not settings.remote_url:
            store.locate(settings.model)

    def is_warm(self, settings: Settings) -> bool:
        """Whether these settings' local model is in memory."""
        is_loaded = isinstance(self._engine, ProcessEngine) and self._engine.is_loaded
        return is_loaded and self._key == _key_of(settings)

    def get(self, settings: Settings) -> Engine:
        key = _key_of(settings)
        if self._engine is None or key != self._key:
            self.close()
            self._engine = None
            self._engine, self._key = self._open(settings), key
        self._engine.load()
        return self._engine

    def _open(self, settings: Settings) -> Engine:
        if not settings.remote_url:
            return ProcessEngine(store.locate(settings.model), settings, self.notify)
        from lsr.model.remote_engine import RemoteEngine  # httpx is slow to import.

        engine = RemoteEngine(settings)
        self.notify(
            f"Your code leaves this machine: prompts go to {engine.address}. Tests still run here."
        )
        return engine

    def close(self) -> None:
        """Frees the model. An engine that is used again loads it again."""
        if self._engine:
            self._engine.close()


def _key_of(settings: Settings) -> tuple[object, ...]:
    if settings.remote_url:
        return settings.remote_url, settings.remote_model, settings.batch
    return settings.model, settings.backend, settings.gpu_layers, settings.threads, settings.batch
