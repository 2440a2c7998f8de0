"""Errors meant for the user, as data: a code, the cause and the remedy."""

from typing import Literal

Code = Literal[
    "error",
    "no-tests",
    "no-model",
    "model-crashed",
    "interpreter",
    "blocked-test",
    "waiting",
    "slow-discovery",
    "function-gone",
    "bad-answer",
    "download-refused",
    "server",
]


class LsrError(Exception):
    """Shown without a traceback.

    The remedy names no flag and no button: a front end adds its own, by the code.
    """

    code: Code = "error"

    def __init__(self, cause: str, remedy: str = "", code: Code | None = None) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy, self.code = cause, remedy, code or self.code

    def __str__(self) -> str:
        text = f"{self.cause}; {self.remedy}" if self.remedy else self.cause
        return text if text.endswith((".", "?")) else f"{text}."


class NoTestsError(LsrError):
    """No test exercises the function."""

    code = "no-tests"


class WaitingError(LsrError):
    """Each test of the function fails on another one that is unwritten."""

    code = "waiting"
    labels: tuple[str, ...] = ()  # Of those others, as `PATH::NAME`.


class ModelMissingError(LsrError):
    """The chosen model is not on disk."""

    code = "no-model"


class ModelCrashError(LsrError):
    """The model's process died."""

    code = "model-crashed"


class ServerError(LsrError):
    """The model's server is gone, or will not do what it is asked."""

    code = "server"


class UnreachableError(ServerError):
    """No other request would fare better: nothing answers, or the key is refused."""


class NoBodyError(ServerError):
    """Its replies keep coming without a body. The cause has yet to get the server's name."""


class Stopped(Exception):  # noqa: N818 - a signal, not a fault
    """Work was abandoned because of a cancel or the end of the budget."""
