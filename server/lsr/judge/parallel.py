"""Testing several bodies in the background, on cores that the model leaves free."""

import re
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.verdict import Attempt
from lsr.judge.judge import TestJudge

# The model waits for a check of a prefix, so those get only this share of the time.
_CHECKING_SHARE = 0.1
_FREE_CHECKING_SECONDS = 0.3
# Sandboxes may share what lies outside the workspace, such as named shared memory.
_COLLISION = re.compile(r"FileExistsError|already in use")


class ParallelJudge:
    """Each lane has its own sandbox. `main` confirms, and tests what no lane has room for."""

    def __init__(self, main: TestJudge, lanes: int, cancel: Cancel) -> None:
        self._main = main
        self._most_lanes = lanes
        self._cancel = cancel
        self.insight = main.insight
        self._threads = ThreadPoolExecutor(lanes, "lsr-tests")
        self._closing = threading.Event()
        # Each lane's latest work.
        self._lanes: dict[TestJudge, Future[Any]] = {}
        self._begun: dict[str, Future[Attempt]] = {}
        self._began = time.monotonic()
        self._checking = 0.0

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        """No body waits for a lane's imports: until one is warm, `main` is the quicker."""
        if body in self._begun:
            return not self._begun[body].done()
        lane = next((lane for lane, work in self._lanes.items() if work.done()), None)
        if lane:
            work = self._threads.submit(lane.judge, body, to_beat=to_beat)
            self._begun[body] = self._lanes[lane] = work
        for _ in range(self._most_lanes - len(self._lanes)):
            new = self._main.twin(Cancel(self._closing.is_set))
            self._lanes[new] = self._threads.submit(new.warm_up)
        return lane is not None

    def has_finished(self, body: str) -> bool:
        work = self._begun.get(body)
        return work is not None and work.done() and not work.exception()

    def judge(self, body: str, *, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        if not self._lanes:
            return self._main.judge(body, patient=patient, to_beat=to_beat)
        if work := self._begun.get(body):
            while not wait([work], timeout=0.02).done:
                self._cancel.raise_if_set()
            del self._begun[body]
        if not (work and isinstance(work.exception(), LsrError)):  # No room for more sandboxes.
            attempt = (
                work.result() if work else self._main.judge(body, patient=patient, to_beat=to_beat)
            )
            if not any(_COLLISION.search(test.message) for test in attempt.verdict.failures):
                return attempt
        self._most_lanes = 0
        self._end_lanes()
        return self._main.judge(body, patient=patient, to_beat=to_beat)

    def confirm(self, attempt: Attempt) -> Attempt:
        self._end_lanes()  # More tests may join the ones that they have.
        return self._main.confirm(attempt)

    def reconsider(self, attempt: Attempt, *, is_patient: bool) -> bool:
        if is_changed := self._main.reconsider(attempt, is_patient=is_patient):
            self._end_lanes()
        return is_changed

    def canonical_key(self, code: str) -> str:
        return self._main.canonical_key(code)

    def prune_reason(self, prefix: str) -> str:
        began = time.monotonic()
        if self._checking > _FREE_CHECKING_SECONDS + _CHECKING_SHARE * (began - self._began):
            return ""
        reason = self._main.prune_reason(prefix)
        self._checking += time.monotonic() - began
        return reason

    def close(self) -> None:
        self._end_lanes()
        self._threads.shutdown()

    def _end_lanes(self) -> None:
        self._closing.set()
        wait(self._lanes.values())
        for lane in self._lanes:
            lane.close()
        self._lanes = {}
        self._begun = {}
        self._closing.clear()
