"""A thread that loads the model and reads a prompt, while the tests are being prepared."""

import contextlib
import queue
import threading

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.protocols import Prompt
from lsr.model.local.process import LocalModel

_POLL_SECONDS = 0.02


class Warming:
    """Nothing else may use the model until `finish` or `abandon` has returned."""

    def __init__(self, model: LocalModel) -> None:
        self._model = model
        self.tokens = 0
        self._prompts: queue.SimpleQueue[Prompt | None] = queue.SimpleQueue()
        self._cancel = Cancel()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def read(self, prompt: Prompt) -> None:
        self._prompts.put(prompt)

    def stop_reading(self) -> None:
        self._cancel.set()
        self._prompts.put(None)

    def finish(self, cancel: Cancel) -> None:
        self.stop_reading()
        while self._thread.is_alive():
            cancel.raise_if_set()
            self._thread.join(_POLL_SECONDS)

    def abandon(self) -> None:
        self.stop_reading()
        while self._thread.is_alive():
            self._model.abandon_loading()
            self._thread.join(_POLL_SECONDS)

    def _work(self) -> None:
        before = self._model.evaluated
        with contextlib.suppress(LsrError):  # Whoever needs the model will meet the error again.
            self._model.load()
            if prompt := self._prompts.get():
                self._evaluate(prompt)
        self.tokens = self._model.evaluated - before

    def _evaluate(self, prompt: Prompt) -> None:
        prefix = self._model.encode(prompt)
        # The model is not given the token: it then works in short slices, none of which is lost.
        while not self._cancel.is_set():
            (answer,) = self._model.next_tokens([prefix])
            if answer:
                return
