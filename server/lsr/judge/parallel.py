"""Testing several bodies in the background, on cores that the model leaves free."""

import re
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
_POLL_SECONDS = 0.02
# Sandboxes may share what lies outside the workspace, such as named shared memory.
_COLLISION = re.compile(r"FileExistsError|already in use")


class ParallelJudge:
    """A lane is a twin of `main` with its own sandbox, and tests one body at a time.

    `main` itself confirms, and tests what no lane has room for.
    """

    def __init__(self, main: TestJudge, lanes: int, cancel: Cancel) -> None:
        self._main = main
        self._most_lanes = lanes
        self._cancel = cancel
        self.insight = main.insight
        self._threads = ThreadPoolExecutor(lanes, "lsr-tests")
        self._cancel_lanes = Cancel()
        # Each lane's latest work.
        self._lanes: dict[TestJudge, Future[Any]] = {}
        self._begun: dict[str, Future[Attempt]] = {}
        self._began = time.monotonic()
        self._checking_seconds = 0.0

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        """No body waits for a lane's imports: until one is warm, `main` is the quicker."""
        if body in self._begun:
            return not self._begun[body].done()
        idle = next((lane for lane, work in self._lanes.items() if work.done()), None)
        if idle:
            work = self._threads.submit(idle.judge, body, to_beat=to_beat)
            self._begun[body] = work
            self._lanes[idle] = work
        self._open_lanes()
        return idle is not None

    def _open_lanes(self) -> None:
        for _ in range(self._most_lanes - len(self._lanes)):
            lane = self._main.twin(self._cancel_lanes)
            self._lanes[lane] = self._threads.submit(lane.warm_up)

    def has_finished(self, body: str) -> bool:
        work = self._begun.get(body)
        return work is not None and work.done() and not work.exception()

    def judge(self, body: str, *, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        if not self._lanes:
            return self._main.judge(body, patient=patient, to_beat=to_beat)
        if body in self._begun:
            attempt = self._await_its_lane(body)
        else:
            attempt = self._main.judge(body, patient=patient, to_beat=to_beat)
        if attempt and not _has_collided(attempt):
            return attempt
        # Several sandboxes do not work here, so from now on there is one.
        self._most_lanes = 0
        self.end_lanes()
        return self._main.judge(body, patient=patient, to_beat=to_beat)

    def _await_its_lane(self, body: str) -> Attempt | None:
        """None if the lane could not test it, as when there is no room for more sandboxes."""
        work = self._begun[body]
        while not wait([work], timeout=_POLL_SECONDS).done:
            self._cancel.raise_if_set()
        del self._begun[body]
        return None if isinstance(work.exception(), LsrError) else work.result()

    def confirm(self, attempt: Attempt) -> Attempt:
        self.end_lanes()  # More tests may join the ones that they have.
        return self._main.confirm(attempt)

    def reconsider(self, attempt: Attempt, *, is_patient: bool) -> bool:
        is_changed = self._main.reconsider(attempt, is_patient=is_patient)
        if is_changed:
            self.end_lanes()
        return is_changed

    def canonical_key(self, code: str) -> str:
        return self._main.canonical_key(code)

    def prune_reason(self, prefix: str) -> str:
        began = time.monotonic()
        allowance = _FREE_CHECKING_SECONDS + _CHECKING_SHARE * (began - self._began)
        if self._checking_seconds > allowance:
            return ""
        reason = self._main.prune_reason(prefix)
        self._checking_seconds += time.monotonic() - began
        return reason

    def close(self) -> None:
        self.end_lanes()
        self._threads.shutdown()

    def end_lanes(self) -> None:
        self._cancel_lanes.set()
        wait(self._lanes.values())
        for lane in self._lanes:
            lane.close()
        self._lanes = {}
        self._begun = {}
        self._cancel_lanes = Cancel()


def _has_collided(attempt: Attempt) -> bool:
    return any(_COLLISION.search(test.message) for test in attempt.verdict.failures)
