"""How many tokens go in a batch, by the speed that this machine has shown."""

from dataclasses import dataclass

# The fast kernels take rows in fours, and do the remainder one by one.
_ROW_GROUP = 4
_SMALLEST_SLICE = 16
# A batch that cannot be aborted is short, so that a cancel takes effect within 0.3 s.
# One that can is longer, though a cancel then loses its work.
_SHORT_SECONDS = 0.15
_LONG_SECONDS = 1.5
_LONGEST_STEP_SECONDS = 0.15
# Rows are spare if filling them slows a lone rollout by at most this share.
_SPARE_SHARE = 0.3
# A wide batch has more tokens a second, but more of them go to rollouts that a pass makes needless.
_ROLLOUTS_PER_GROUP = 12
# The speed of a batch this large replaces the estimate. A smaller one only moves it.
_TELLING_BATCH = 64
_LEAST_SECONDS = 1e-4


@dataclass
class Pace:
    # For each token of a large batch, and for a batch of one; 0 until that is known.
    token_seconds: float = _SHORT_SECONDS / (2 * _SMALLEST_SLICE)
    lone_seconds: float = 0.0
    is_measured: bool = False
    # Tokens a second, in the quickest large batch so far; 0 until there has been one.
    reading_speed: float = 0.0

    def note(self, tokens: int, seconds: float) -> None:
        if tokens == 1:  # The quickest, since a busy moment says nothing of spare rows.
            self.lone_seconds = min(self.lone_seconds or seconds, seconds)
        elif tokens >= _ROW_GROUP:
            share = min(1.0, tokens / _TELLING_BATCH) if self.is_measured else 1.0
            measured = max(seconds, _LEAST_SECONDS) / tokens
            self.token_seconds += share * (measured - self.token_seconds)
            self.is_measured = True
            if tokens >= _SMALLEST_SLICE:
                self.reading_speed = max(self.reading_speed, 1 / measured)

    def note_abort(self, tokens: int, seconds: float) -> None:
        """The batch would have taken longer still. The next is short, so that some work is kept."""
        self.token_seconds = max(self.token_seconds, seconds / tokens)
        self.is_measured = False

    def slice(self, *, is_long: bool, most: int) -> int:
        """How many tokens of a prompt to read in one batch."""
        seconds = _LONG_SECONDS if is_long and self.is_measured else _SHORT_SECONDS
        return max(_SMALLEST_SLICE, self._fitting(seconds, most))

    def width(self, finished: int, most: int) -> int:
        """How many rollouts to write at once, in a search that has finished so many."""
        spare = self._fitting(_SPARE_SHARE * self.lone_seconds + self.token_seconds, most)
        if not finished:
            return max(1, spare)
        grown = max(spare, _ROW_GROUP) * (1 + finished // _ROLLOUTS_PER_GROUP)
        return max(_ROW_GROUP, min(grown, self._fitting(_LONGEST_STEP_SECONDS, most)))

    def _fitting(self, seconds: float, most: int) -> int:
        groups = int(seconds / self.token_seconds) // _ROW_GROUP
        return min(groups * _ROW_GROUP, most)
