"""When a running search takes up a change to the workspace."""

from pathlib import Path

from lsr.core.clock import Clock
from lsr.session.tracking import BasisTracker
from lsr.workspace.files import is_there

HEARTBEAT_SECONDS = 0.25
# An edit is taken up once the user has paused for this long.
_PAUSE_SECONDS = 1.0
# Looking at the disk may take one part in so many of the time.
_LOOKING_PARTS = 20


class EditWatch:
    """For the time that a run spends on one basis."""

    def __init__(self, tracker: BasisTracker, clock: Clock) -> None:
        assert tracker.basis
        self._tracker = tracker
        self._clock = clock
        self._target = tracker.target
        self._start = tracker.basis.version
        self._last_seen = self._start
        self._last_edit_at = -_PAUSE_SECONDS
        self._next_look_at = 0.0
        # Once it is set, the run has to prepare again.
        self.has_overtaken = False

    @property
    def is_due(self) -> bool:
        return self._clock.now() >= self._next_look_at

    def note_an_edit(self) -> None:
        self._last_edit_at = self._clock.now()

    def look(self, *, at_any_file: bool = False) -> None:
        """A search takes up only code and settings as it goes, since other files may never rest."""
        began = self._clock.now()
        version = self._tracker.look().version
        cost = self._clock.now() - began
        self._next_look_at = began + max(HEARTBEAT_SECONDS, _LOOKING_PARTS * cost)
        target = self._tracker.target
        if target != self._target or not is_there(target.path, version.unsaved):
            self.has_overtaken = True
        elif _has_code(version.changes_from(self._last_seen)):
            self._last_seen = version
            self._last_edit_at = began
        elif began - self._last_edit_at >= _PAUSE_SECONDS:
            changes = version.changes_from(self._start)
            if _has_code(changes) or (at_any_file and changes):
                self.has_overtaken = True


def _has_code(paths: set[Path]) -> bool:
    return any(path.suffix == ".py" for path in paths)
