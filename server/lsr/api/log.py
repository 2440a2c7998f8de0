"""A server's log, which a user can attach to a report."""

from pathlib import Path

from lsr.core import log


def start() -> Path:
    """Gives this process's file. Until then, nothing is written."""
    return log.start()


def include_source(*, wanted: bool) -> None:
    log.include_source(wanted=wanted)


def event(name: str, private: object = None, **facts: object) -> None:
    """Whatever may hold the user's names, paths or code is `private`, and needs `log_source`."""
    log.event(name, private, **facts)


def failure(error: BaseException) -> None:
    log.failure(error)
