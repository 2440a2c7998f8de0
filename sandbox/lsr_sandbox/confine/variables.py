"""Gives tests the variables of the workspace's file, and notices when they want a hidden one."""

from __future__ import annotations

import json
import linecache
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from lsr_sandbox import places, unpatched
from lsr_sandbox.inject.watch import frames_from
from lsr_sandbox.messages import FROM_ENV_FILE, Config

_LONGEST_RECORD = 1 << 16
_record = ""  # A file, so that the tests' own processes can add to it.


def add_from_file(root: str) -> None:
    """Only once confined: earlier, they could run the workspace's code or make folders readable."""
    values = json.loads(os.environ.pop(FROM_ENV_FILE, "{}"))
    entries = values.pop("PYTHONPATH", "").split(os.pathsep)
    folders = [os.path.abspath(os.path.join(root, each)) for each in entries if each]
    if folders:
        sys.path[:0] = folders
        values["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.getenv("PYTHONPATH")]))
    os.environ.update(values)
    if "TZ" in values and sys.platform != "win32":
        time.tzset()


def begin(config: Config) -> None:
    """Before a run, whose Pythons all add to one record."""
    open(os.path.join(config["scratch"], "variables"), "w").close()


def watch_reads(config: Config) -> None:
    global _record
    if not config["hidden"]:
        return
    _record = os.path.join(config["scratch"], "variables")
    hidden = set(config["hidden"])
    root = os.path.join(config["root"], "")
    environ_type: Any = type(os.environ)
    get_item = environ_type.__getitem__
    iterate = environ_type.__iter__
    seen: set[tuple[str, str]] = set()

    def note(name: str) -> None:
        """One variable, or with "" all of them: the nearest workspace file shows which it wants."""
        path, is_direct = _asker(root)
        if not path or (path, name) in seen:
            return
        seen.add((path, name))
        if name and is_direct:
            _append([name], asker=path)
        else:
            _append(_named_in(path, [name] if name else hidden), asker="")

    def watched_item(environment: Any, key: Any) -> Any:
        try:
            return get_item(environment, key)
        except KeyError:
            if os.fsdecode(key) in hidden:
                note(os.fsdecode(key))
            raise

    def watched_keys(environment: Any) -> Iterator[Any]:
        note("")
        yield from iterate(environment)

    environ_type.__getitem__ = watched_item
    environ_type.__iter__ = watched_keys


def _asker(root: str) -> tuple[str, bool]:
    """The innermost workspace file on the stack, and whether no library stands in between."""
    is_direct = True
    for frame in frames_from(sys._getframe(1)):
        path = frame.f_code.co_filename
        if places.is_in_workspace(path, root):
            return path, is_direct
        if frame.f_globals.get("__name__") not in ("os", "collections.abc", __name__):
            is_direct = False
    return "", False


def _named_in(path: str, names: Iterable[str]) -> list[str]:
    """In quotes, after a dollar sign, or as a settings class's field, with or without a prefix."""
    text = "".join(linecache.getlines(path))
    words = set(re.findall(r"""["'${%](\w+)""", text))
    if "Settings" in text:
        fields = re.findall(r"(?m)^[ \t]+(\w+): ", text)
        prefixes = ["", *re.findall(r"""env_prefix\W+(\w+)""", text)]
        words |= {(prefix + field).upper() for prefix in prefixes for field in fields}
    return sorted(words.intersection(names))


def _append(names: list[str], asker: str) -> None:
    text = "".join(f"{name}\t{asker}\n" for name in names)
    fd = unpatched.os.open(_record, os.O_WRONLY | os.O_APPEND)
    try:
        unpatched.os.write(fd, os.fsencode(text))
    finally:
        unpatched.os.close(fd)


def _asked() -> list[tuple[str, str]]:
    if not _record:
        return []
    fd = unpatched.os.open(_record, os.O_RDONLY)
    try:
        lines = os.fsdecode(unpatched.os.read(fd, _LONGEST_RECORD)).splitlines()
    finally:
        unpatched.os.close(fd)
    fields = (line.partition("\t") for line in lines)
    return sorted({(name, asker) for name, _, asker in fields})


def missed() -> list[str]:
    """The hidden variables that this run has asked for so far."""
    return list(dict.fromkeys(name for name, _ in _asked()))


def looked_up_directly() -> list[tuple[str, str]]:
    """Those that a file of the workspace has looked up itself, each with that file."""
    return [(name, path) for name, path in _asked() if path]
