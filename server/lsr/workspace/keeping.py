"""Keeping the user's unsaved work on a function, outside the project: one small file for each."""

import contextlib
import hashlib
import json
import os
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from cattrs import BaseValidationError
from cattrs.preconf.json import make_converter

from lsr.core.errors import LsrError
from lsr.core.paths import reviews_folder
from lsr.core.protocols import Notify
from lsr.source.function import Function, Identity
from lsr.workspace.files import stamp_of

_VERSION = 1
_CONVERTER = make_converter()
_DAMAGE = (BaseValidationError, LsrError, LookupError, SyntaxError, TypeError, ValueError)
T = TypeVar("T")


@dataclass(frozen=True)
class Subject:
    """Which function of which file."""

    path: Path
    identity: Identity

    @classmethod
    def of(cls, path: Path, function: Function) -> "Subject":
        return cls(path, function.identity)

    @property
    def name(self) -> str:
        return str(self.identity)

    @property
    def key(self) -> str:
        named = os.fsencode(f"{self.path}::{self.name}")
        return hashlib.sha256(named).hexdigest()[:24]


class Keeping(Generic[T]):
    """Another process may change a file at any time, so each use looks at its stamp."""

    def __init__(
        self, kind: type[T], name: str, notify: Notify, *, is_on_disk: bool = True
    ) -> None:
        """`kind` is a dataclass, and `name` says in the plural what it holds."""
        self._kind = kind
        self._name = name
        self._notify = notify
        self._folder = reviews_folder() / str(_VERSION) / name if is_on_disk else None
        self._known: dict[Subject, tuple[object, T | None]] = {}
        # Held from a `get` to the `put` that builds on it.
        self.lock = threading.RLock()

    def get(self, subject: Subject) -> T | None:
        with self.lock:
            path = self._path_of(subject)
            stamp = stamp_of(path) if path else None
            known_stamp, value = self._known.get(subject, (None, None))
            if path and stamp != known_stamp:
                found = self._read(path) if stamp else None
                value = found[1] if found else None
                self._known[subject] = stamp_of(path), value
            return value

    def put(self, subject: Subject, value: T | None) -> None:
        """None removes it. What cannot be written lasts as long as this process."""
        with self.lock:
            if value == self.get(subject):
                return
            path = self._path_of(subject)
            try:
                if path and value is None:
                    path.unlink(missing_ok=True)
                elif path:
                    self._write(path, subject, value)
            except OSError as error:
                self._notify(
                    f"Your {self._name} will not outlast a restart, because {self._folder} cannot "
                    f"be written ({error.strerror}); set LSR_HOME to another folder."
                )
            self._known[subject] = stamp_of(path) if path else None, value

    def subjects_in(self, folder: Path) -> list[Subject]:
        files = sorted(self._folder.glob("*.json")) if self._folder else []
        found = (self._read(path) for path in files)
        return [each[0] for each in found if each and each[0].path.is_relative_to(folder)]

    def _path_of(self, subject: Subject) -> Path | None:
        return self._folder / f"{subject.key}.json" if self._folder else None

    def _read(self, path: Path) -> tuple[Subject, T] | None:
        try:
            data = json.loads(path.read_bytes())
            if data["version"] != _VERSION:
                raise ValueError
            subject = _CONVERTER.structure(data["function"], Subject)
            return subject, _CONVERTER.structure(data[self._name], self._kind)
        except FileNotFoundError:
            return None
        except (OSError, RecursionError, *_DAMAGE):
            aside = path.with_suffix(".damaged")
            with contextlib.suppress(OSError):
                path.replace(aside)
            self._notify(f"The unsaved {self._name} of one function cannot be read; see {aside}.")
            return None

    def _write(self, path: Path, subject: Subject, value: T | None) -> None:
        data = {"version": _VERSION, "function": subject, self._name: value}
        text = json.dumps(_CONVERTER.unstructure(data), indent=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".new")
        try:
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
            os.replace(name, path)
        finally:
            Path(name).unlink(missing_ok=True)
