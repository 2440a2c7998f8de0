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

from lsr_sandbox import unpatched
from lsr_sandbox.messages import FROM_ENV_FILE, Config, Report

_record = ""  # A file, so that the tests' own processes can add to it.


def add_from_file(root: str) -> None:
    """Only once confined: earlier, they could run the workspace's code or make folders readable."""
    values = json.loads(os.environ.pop(FROM_ENV_FILE, "{}"))
    entries = filter(None, values.pop("PYTHONPATH", "").split(os.pathsep))
    if folders := [os.path.abspath(os.path.join(root, each)) for each in entries]:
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
    kind: Any = type(os.environ)
    get_item = kind.__getitem__
    iterate = kind.__iter__
    seen: set[tuple[str, str]] = set()

    def note(name: str) -> None:
        """One variable, or with "" all of them: the nearest workspace file shows which it wants."""
        path, is_direct = _asker(root)
        if path and (path, name) not in seen:
            seen.add((path, name))
            names = [name] if name and is_direct else _named_in(path, [name] if name else hidden)
            asker = path if name and is_direct else ""
            _append("".join(f"{each}\t{asker}\n" for each in names))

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

    kind.__getitem__ = watched_item
    kind.__iter__ = watched_keys


def _asker(root: str) -> tuple[str, bool]:
    """The innermost workspace file on the stack, and whether no library stands in between."""
    frame: Any = sys._getframe(1)
    is_direct = True
    while frame:
        path = frame.f_code.co_filename
        if path.startswith(root) and "site-packages" not in path:
            return path, is_direct
        is_direct &= frame.f_globals.get("__name__") in ("os", "collections.abc", __name__)
        frame = frame.f_back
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


def _append(text: str) -> None:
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
        lines = os.fsdecode(unpatched.os.read(fd, 1 << 16)).splitlines()
    finally:
        unpatched.os.close(fd)
    return sorted({line.partition("\t")[::2] for line in lines})


def missed() -> list[str]:
    """The hidden variables that this run has asked for so far."""
    return list(dict.fromkeys(name for name, _ in _asked()))


def facts() -> Report:
    return {"variables": missed(), "asked_in": [(name, path) for name, path in _asked() if path]}
