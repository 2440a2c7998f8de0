"""When a running search takes up a change to the workspace."""

import time
from pathlib import Path

from lsr.api.state import State
from lsr.judge.basis import Basis
from lsr.workspace.files import is_there

HEARTBEAT_SECONDS = 0.25
# An edit is taken up once the user has paused for this long.
_SETTLE_SECONDS = 1.0


class Changes:
    def __init__(self, state: State, basis: Basis) -> None:
        self._state, self._target = state, state.target
        self._seen = basis, 0.0
        self._next_look = 0.0

    @property
    def is_due(self) -> bool:
        """Looking takes at most a twentieth of the time."""
        return time.monotonic() >= self._next_look

    def note_pause_from_now(self) -> None:
        self._seen = self._seen[0], time.monotonic()

    def have_settled(self, in_any_file: bool = False) -> bool:
        """A search takes up only code and settings as it goes, since other files may never rest."""
        state, began = self._state, time.monotonic()
        now = state.look()
        self._next_look = began + max(HEARTBEAT_SECONDS, 20 * (time.monotonic() - began))
        if state.target != self._target or not is_there(state.target.path, now.version.unsaved):
            return True
        last, since = self._seen
        assert state.basis
        if _has_code(now.version.changes_from(last.version)):
            self._seen = now, began
            return False
        changes = now.version.changes_from(state.basis.version)
        is_changed = bool(changes) if in_any_file else _has_code(changes)
        return is_changed and began - since >= _SETTLE_SECONDS


def _has_code(paths: set[Path]) -> bool:
    return any(path.suffix == ".py" for path in paths)
