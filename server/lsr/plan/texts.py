"""The workspace's texts with a plan's new stubs and its bodies so far."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol, TypeVar

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.plan.missing import Missing
from lsr.plan.stubbing import with_import, with_stub
from lsr.session.resources import Resources
from lsr.source.edit import edits_for
from lsr.source.function import Function, Module
from lsr.source.text import apply_edits
from lsr.workspace.files import NewFile, Workspace
from lsr.workspace.keeping import Subject
from lsr.workspace.saving import Change


class Placed(Protocol):
    """A function that can be found again in a later text."""

    @property
    def subject(self) -> Subject: ...
    def find_in(self, module: Module) -> Function: ...


P = TypeVar("P", bound=Placed)


class Texts:
    """Made anew from the present files each time, so that the user may edit meanwhile."""

    def __init__(self, resources: Resources, created: Iterable[Missing] = ()) -> None:
        self._resources = resources
        self.created = list(created)

    def present(self, path: Path) -> str:
        is_new = not path.exists() and any(new.path == path for new in self.created)
        return "" if is_new else Workspace(path.parent, self._resources.buffers).text(path)

    def changed(self, bodies: Mapping[P, Program]) -> dict[Path, str]:
        texts: dict[Path, str] = {}

        def module(path: Path) -> Module:
            return Module(texts.get(path) or self.present(path), path.name)

        for new in self.created:
            if all(each.qualname != new.qualname for each in module(new.path).functions):
                texts[new.path] = with_stub(module(new.path), new.owner, new.header)
            if new.import_line and new.import_line not in module(new.user).text.splitlines():
                texts[new.user] = with_import(module(new.user), new.import_line)
        # In one order, however they were found, so that the same bodies give the same texts.
        for placed in sorted(bodies, key=lambda each: each.subject.name):
            path = placed.subject.path
            with contextlib.suppress(LsrError):  # Its next search says why.
                function = placed.find_in(module(path))
                edits = edits_for(function, bodies[placed])
                texts[path] = apply_edits(function.module.original, edits)
        return {path: text for path, text in texts.items() if text != self.present(path)}

    def laid(self, bodies: Mapping[P, Program]) -> dict[Path, str]:
        changed = self.changed(bodies).items()
        return {path: text if path.exists() else NewFile(text) for path, text in changed}

    def buffers(self, bodies: Mapping[P, Program]) -> dict[Path, str]:
        return {**self._resources.buffers, **self.laid(bodies)}

    def changes(self, bodies: Mapping[P, Program]) -> list[Change]:
        changed = self.changed(bodies).items()
        return [Change.between(path, self.present(path), text) for path, text in changed]
