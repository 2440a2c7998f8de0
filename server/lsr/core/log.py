"""The server's log, which a user can attach to a report.

An entry is an event with counts and fixed words. Whatever may hold the user's names, paths or
code goes in as `private`, and is written only with the `log_source` setting.
"""

import contextlib
import logging
import logging.handlers
import os
import time
import traceback
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.paths import data_folder
from lsr.core.settings import REMOTE_KEY_VARIABLE

_LARGEST_FILE = 1 << 20
_KEPT_FILES = 20
_logger = logging.getLogger("lsr")
_logger.addHandler(logging.NullHandler())
_logger.propagate = False


def start() -> Path:
    """One file per process, since several windows may each have a server."""
    folder = data_folder() / "logs"
    folder.mkdir(parents=True, exist_ok=True)
    for old in sorted(folder.glob("server-*.log*"))[:-_KEPT_FILES]:
        with contextlib.suppress(OSError):
            old.unlink()
    path = folder / f"server-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    handler = logging.handlers.RotatingFileHandler(
        path, maxBytes=_LARGEST_FILE, backupCount=1, encoding="utf-8"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    _logger.addHandler(handler)
    include_source(wanted=False)
    return path


def include_source(*, wanted: bool) -> None:
    _logger.setLevel(logging.DEBUG if wanted else logging.INFO)


def event(name: str, private: object = None, **facts: object) -> None:
    words = [name, *(f"{key}={value}" for key, value in facts.items())]
    if private and _logger.isEnabledFor(logging.DEBUG):
        words.append(_without_the_key(repr(private)))
    _logger.info(" ".join(words))


def _without_the_key(text: str) -> str:
    key = os.environ.get(REMOTE_KEY_VARIABLE, "").strip()
    return text.replace(key, "***") if key else text


def failure(error: BaseException) -> None:
    """Where it was raised, in LSR and its libraries. The message may quote the user's code."""
    frames = traceback.extract_tb(error.__traceback__)
    where = ">".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    kind = error.code if isinstance(error, LsrError) else type(error).__name__
    event("failure", str(error), kind=kind, where=where)
