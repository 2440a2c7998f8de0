"""A thread that loads the model and reads a prompt, while the tests are being prepared."""

import contextlib
import queue
import threading

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.protocols import Prompt
from lsr.model.local.process import LocalModel


class Warming:
    """Nothing else may use the model until `finish` or `abandon` has returned."""

    def __init__(self, model: LocalModel) -> None:
        self._model = model
        self.tokens = 0
        self._prompts: queue.SimpleQueue[Prompt | None] = queue.SimpleQueue()
        self._is_stopped = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def read(self, prompt: Prompt) -> None:
        self._prompts.put(prompt)

    def stop_reading(self) -> None:
        self._is_stopped = True
        self._prompts.put(None)

    def finish(self, cancel: Cancel) -> None:
        self.stop_reading()
        while self._thread.is_alive():
            cancel.raise_if_set()
            self._thread.join(0.02)

    def abandon(self) -> None:
        self.stop_reading()
        while self._thread.is_alive():
            self._model.abandon_loading()
            self._thread.join(0.02)

    def _work(self) -> None:
        model = self._model
        before = self._model.evaluated
        with contextlib.suppress(LsrError):  # Whoever needs the model will meet it again.
            model.load()
            if prompt := self._prompts.get():
                prefix = model.encode(prompt)
                while not (self._is_stopped or model.next_tokens([prefix])[0]):
                    pass
        self.tokens = model.evaluated - before
