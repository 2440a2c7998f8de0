"""Errors meant for the user: each message names the cause and the remedy."""


class LsrError(Exception):
    """Shown as it is, without a traceback."""


class NoTestsError(LsrError):
    """No test exercises the function."""


class ModelMissingError(LsrError):
    """The chosen model is not on disk."""


class EngineCrashError(LsrError):
    """The model's process died."""


class Stopped(Exception):  # noqa: N818 - a signal, not a fault
    """Work was abandoned because of a cancel or the end of the budget."""
