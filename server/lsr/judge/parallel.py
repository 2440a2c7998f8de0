"""Testing several bodies in the background, on cores that the model leaves free."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import ShouldStop
from lsr.core.verdict import Attempt
from lsr.judge.judge import TestJudge

# The model waits for a check of a prefix, so those get only this share of the time.
_CHECKING_SHARE, _FREE_CHECKING_SECONDS = 0.1, 0.3


class ParallelJudge:
    """Each lane has its own sandbox. `main` confirms, and tests what no lane has room for."""

    def __init__(self, main: TestJudge, lanes: int, should_stop: ShouldStop) -> None:
        self._main, self._most_lanes, self._should_stop = main, lanes, should_stop
        self.insight = main.insight
        self._threads = ThreadPoolExecutor(lanes, "lsr-tests")
        self._closing = threading.Event()
        # Each lane's latest work.
        self._lanes: dict[TestJudge, Future[Attempt]] = {}
        self._begun: dict[str, Future[Attempt]] = {}
        self._began, self._checking = time.monotonic(), 0.0

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        if body in self._begun:
            return not self._begun[body].done()
        lane = next((lane for lane, work in self._lanes.items() if work.done()), None)
        if lane is None and len(self._lanes) >= self._most_lanes:
            return False
        lane = lane or self._main.twin(self._closing.is_set)
        work = self._threads.submit(lane.judge, body, False, to_beat)
        self._begun[body] = self._lanes[lane] = work
        return True

    def judge(self, body: str, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        if work := self._begun.get(body):
            while not wait([work], timeout=0.02).done:
                if self._should_stop():
                    raise Stopped
            try:
                return self._begun.pop(body).result()
            except LsrError:  # There may be no room for more sandboxes.
                self._most_lanes = 0
                self._end_lanes()
        return self._main.judge(body, patient, to_beat)

    def confirm(self, attempt: Attempt) -> Attempt:
        self._end_lanes()  # More tests may join the ones that they have.
        return self._main.confirm(attempt)

    def reconsider(self, attempt: Attempt) -> bool:
        if is_changed := self._main.reconsider(attempt):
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
        self._lanes, self._begun = {}, {}
        self._closing.clear()
