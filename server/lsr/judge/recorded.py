"""A judge behind a recording: only what the recording lacks is run."""

import dataclasses
import hashlib
from collections.abc import Callable
from typing import Any

from lsr.core.protocols import Judge
from lsr.core.recording import Recording
from lsr.core.verdict import Attempt
from lsr.judge.basis import Basis
from lsr.source.function import Function


class RecordedJudge:
    """For a benchmark's small workspaces: a verdict is filed under the content of every file.

    A question is a key in recordings that users keep. Its form changes only with its answer's.
    """

    def __init__(
        self, judge: Judge, basis: Basis, function: Function, recording: Recording
    ) -> None:
        self._judge = judge
        self._recording = recording
        self._about = digest_of(basis, function)
        self.insight = judge.insight

    def judge(self, body: str, *, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        """Every test runs, so that the verdict serves any search."""
        question = self._about, "cases", body, patient
        return recorded_attempt(
            self._recording, question, lambda: self._judge.judge(body, patient=patient)
        )

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        return False

    def confirm(self, attempt: Attempt) -> Attempt:
        question = self._about, "plain run", attempt.program.body
        return recorded_attempt(self._recording, question, lambda: self._judge.confirm(attempt))

    def reconsider(self, attempt: Attempt, *, is_patient: bool) -> bool:
        return False  # A benchmark's tests are plain assertions.

    def canonical_key(self, code: str) -> str:
        return self._judge.canonical_key(code)

    def prune_reason(self, prefix: str) -> str:
        question = self._about, "prune", prefix
        return str(_replay(self._recording, question, lambda: self._judge.prune_reason(prefix)))


def digest_of(basis: Basis, function: Function) -> str:
    digest = hashlib.sha256(repr((function.span, basis.tests, basis.exclude)).encode())
    digest.update(repr((basis.settings.python, basis.settings.test_timeout)).encode())
    for path in sorted(basis.version.stamps):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def recorded_attempt(recording: Recording, question: object, run: Callable[[], Attempt]) -> Attempt:
    import cattrs  # It is slow to import, and only a benchmark gets here.

    row = _replay(recording, question, lambda: dataclasses.asdict(run()))
    # A row from an older release lacks the newer fields, which then get their defaults.
    return cattrs.structure(row, Attempt)


def _replay(recording: Recording, question: object, run: Callable[[], object]) -> Any:
    """The answer is always read back, so that a new one is just like a recorded one."""
    is_missing = recording.get(question) is None
    recording.count("verdicts", asked=1, missed=1 if is_missing else 0)
    if is_missing:
        recording.put(question, run())
    return recording.get(question)
