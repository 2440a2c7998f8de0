"""Reasons, other than the function's body, for which a relevant test cannot pass."""

import re
from collections.abc import Iterable
from pathlib import Path

from lsr.core.errors import LsrError, WaitingError
from lsr.core.paths import user_config_file
from lsr.core.verdict import names_of
from lsr_sandbox.messages import Failure

_REFUSALS = {
    "write": "The sandbox refused a write; if the test needs it, list the folder in `allow_write`",
    "read": "The sandbox refused a read; if the test needs it, list the folder in `allow_read`",
    "network": "The sandbox blocks the network; if the test needs it, set `allow_network`",
    "env": "The sandbox hides environment variables; if this is one, list it in `allow_env`",
}
_MOST_VARIABLES_NAMED = 5
_SOMETHING_IS_MISSING = re.compile(
    r"No module named|not found|not installed|unrecognized|plugin|not natively"
)


def explained(failure: Failure) -> str:
    """A failure's message, and the setting to change if confinement caused it."""
    hint = _REFUSALS.get(failure.get("refusal", ""))
    if variables := failure.get("variables"):
        names = ", ".join(variables[:_MOST_VARIABLES_NAMED])
        hint = (
            f"The tests asked for {names}, which the sandbox hides; if needed, use `allow_env`, "
            "with `env_file` for what a .env file sets,"
        )
    message = str(failure.get("message", ""))
    return f"{message.rstrip('.')}. {hint} in {user_config_file()}." if hint else message


def lacks_pytest(message: str) -> bool:
    return "No module named 'pytest'" in message


def blocker(what: str, failure: Failure, python: Path) -> LsrError:
    message = explained(failure).rstrip(".")
    if failure.get("refusal"):
        return LsrError(f"{what}: {message}")
    if lacks_pytest(message):
        cause = f"{what}, since {python} has no pytest"
        return LsrError(cause, "install it there, or choose another interpreter", "interpreter")
    remedy = "fix that first"
    if _SOMETHING_IS_MISSING.search(message):
        remedy = f"install what is missing for {python}, choose another Python (`--python`)"
    return LsrError(f"{what} ({message})", f"{remedy}, or leave it out", "blocked-test")


def all_waiting(name: str, labels: Iterable[str]) -> LsrError:
    labels = tuple(labels)
    error = WaitingError(
        f"Each test of {name} waits for {names_of(labels)}",
        "write that first, or generate all the stubs together",
    )
    error.labels = labels
    return error
