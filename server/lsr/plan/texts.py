"""The workspace's texts with a plan's new stubs and its bodies so far."""

import contextlib
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.plan.jobs import Bodies
from lsr.plan.missing import Missing
from lsr.plan.stubbing import with_import, with_stub
from lsr.session.resources import Resources
from lsr.source.edit import edits_for
from lsr.source.function import Module
from lsr.source.text import apply_edits
from lsr.workspace.files import NewFile, Workspace
from lsr.workspace.saving import Change


class Texts:
    """Made anew from the present files each time, so that the user may edit meanwhile."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.created: list[Missing] = []

    def present(self, path: Path) -> str:
        is_new = not path.exists() and any(new.path == path for new in self.created)
        return "" if is_new else Workspace(path.parent, self._resources.buffers).text(path)

    def changed(self, bodies: Bodies) -> dict[Path, str]:
        texts: dict[Path, str] = {}

        def module(path: Path) -> Module:
            return Module(texts.get(path) or self.present(path), path.name)

        for new in self.created:
            if all(each.qualname != new.qualname for each in module(new.path).functions):
                texts[new.path] = with_stub(module(new.path), new.owner, new.header)
            if new.import_line and new.import_line not in module(new.user).text.splitlines():
                texts[new.user] = with_import(module(new.user), new.import_line)
        for job, program in bodies.items():
            with contextlib.suppress(LsrError):  # Its next search says why.
                function = job.find_in(module(job.target.path))
                edits = edits_for(function, program)
                texts[job.target.path] = apply_edits(function.module.original, edits)
        return {path: text for path, text in texts.items() if text != self.present(path)}

    def buffers(self, bodies: Bodies) -> dict[Path, str]:
        changed = self.changed(bodies).items()
        texts = {path: text if path.exists() else NewFile(text) for path, text in changed}
        return {**self._resources.buffers, **texts}

    def changes(self, bodies: Bodies) -> list[Change]:
        changed = self.changed(bodies).items()
        return [Change.between(path, self.present(path), text) for path, text in changed]
