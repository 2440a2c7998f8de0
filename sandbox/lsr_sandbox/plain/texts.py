"""Makes Python read other texts for the edited files, whichever importer or tool opens them."""

from __future__ import annotations

import _io
import builtins
import errno
import io
import sys
import tokenize
from typing import Any

from lsr_sandbox.confine import throwaway
from lsr_sandbox.inject.new_files import NewFiles
from lsr_sandbox.messages import Config
from lsr_sandbox.unpatched import os


def lay(texts: dict[str, str], config: Config) -> dict[str, str]:
    """Writes them into the throw-away layer. Gives a copy's path for each that it cannot hold."""
    is_covered = throwaway.is_active(config)
    copies = {}
    for number, (path, text) in enumerate(texts.items()):
        if not (is_covered and throwaway.write(path, text, config["root"])):
            copies[path] = os.path.join(config["scratch"], f"text-{number}")
            with open(copies[path], "wb") as file:
                file.write(throwaway.encoded(text))
    return copies


def redirect(copies: dict[str, str]) -> None:
    """From now on, opening one of these files to read it opens its copy."""
    opener = _Opener(copies)
    for module in (builtins, io, _io):
        vars(module)["open"] = opener
    vars(tokenize)["_builtin_open"] = opener
    # Python 3.10's pathlib keeps the function that it found when it was imported.
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
    if accessor and accessor.open is opener.open:
        accessor.open = opener
    sys.meta_path.append(NewFiles([path for path in copies if not os.path.exists(path)]))


class _Opener:
    """An object, since a function would turn into a method where a class keeps `open`."""

    def __init__(self, copies: dict[str, str]) -> None:
        self._copies = copies
        self._suffixes = tuple({os.path.splitext(path)[1] for path in copies})
        self.open = io.open
        # For code that looks at `open` as it would at a function.
        self.__wrapped__ = io.open
        self.__name__ = "open"
        self.__qualname__ = "open"

    def __call__(self, file: Any, mode: str = "r", *rest: Any, **options: Any) -> Any:
        if isinstance(file, (str, os.PathLike)) and set(mode) <= set("rbt"):
            file = self._in_place_of(os.fsdecode(file)) or file
        return self.open(file, mode, *rest, **options)

    def _in_place_of(self, name: str) -> str | None:
        if name.endswith(".pyc") and os.path.realpath(_source_of(name)) in self._copies:
            raise FileNotFoundError(errno.ENOENT, "It was compiled from another text", name)
        if not name.endswith(self._suffixes):
            return None
        return self._copies.get(os.path.realpath(name))


def _source_of(compiled: str) -> str:
    cache, name = os.path.split(compiled)
    stem, _, _ = name.partition(".")
    return os.path.join(os.path.dirname(cache), f"{stem}.py")
