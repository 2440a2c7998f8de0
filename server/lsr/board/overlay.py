"""What one function's tests see of the other new bodies, which are not in the files yet."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.plan.missing import Missing
from lsr.plan.texts import Placed, Texts
from lsr.session.resources import Resources
from lsr.session.tracking import Buffers
from lsr.workspace.files import stamp_of
from lsr.workspace.version import unsaved


@dataclass(frozen=True)
class Parts:
    created: tuple[Missing, ...]
    bodies: Mapping[Placed, Program]

    @property
    def paths(self) -> set[Path]:
        new = {path for each in self.created for path in (each.path, each.user)}
        return new | {each.subject.path for each in self.bodies}


class Overlay:
    """Making it parses each file once for each body, which is too slow for every keystroke."""

    def __init__(self, resources: Resources, parts: Callable[[], Parts]) -> None:
        self._resources = resources
        self._parts = parts
        # What it was made from and the texts, in one value since several threads ask.
        self._made: tuple[object, Buffers] = None, {}

    def renewed(self) -> Buffers:
        parts = self._parts()
        inputs = self._inputs(parts)
        made_from, texts = self._made
        if inputs != made_from:
            try:
                texts = Texts(self._resources, parts.created).laid(parts.bodies)
            except LsrError:  # A file is in mid-edit, and a run will say so.
                texts = {}
            self._made = inputs, texts
        return {**self._resources.buffers, **texts}

    def unless_outdated(self) -> Buffers:
        """If it is outdated, only the user's own buffers. Any verdict then counts as stale."""
        made_from, texts = self._made
        is_current = self._inputs(self._parts()) == made_from
        return {**self._resources.buffers, **(texts if is_current else {})}

    def _inputs(self, parts: Parts) -> object:
        paths = parts.paths
        buffers = {path: text for path, text in self._resources.buffers.items() if path in paths}
        return parts, {path: stamp_of(path) for path in paths}, unsaved(buffers)
