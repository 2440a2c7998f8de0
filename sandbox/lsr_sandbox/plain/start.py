"""What each Python of a plain run does before its main program."""

from __future__ import annotations

import builtins
import importlib
import os

from lsr_sandbox import unpatched
from lsr_sandbox.confine import guard, variables
from lsr_sandbox.inject import children
from lsr_sandbox.inject.watch import Tripwire, watch
from lsr_sandbox.messages import TRIPWIRE_NAME, Config, PlainRequest
from lsr_sandbox.plain import texts

# The variable that tells the command from the Pythons that it starts.
LISTENS = "LSR_LISTENS"
# Set by `join`, for the listeners.
config: Config
request: PlainRequest
# Whether this is the command itself, and not a worker of it or a program that a test started.
is_command: bool


def prepare(config: Config, request: PlainRequest) -> None:
    """Has each Python that is started from here call `join`."""
    copies = texts.lay(request["collect"]["texts"], config)
    facts = {"config": config, "request": request, "copies": copies}
    children.hand_down(config["scratch"], __name__, facts)
    variables.begin(config)


def notes_path(config: Config) -> str:
    return unpatched.os.path.join(config["scratch"], "notes")


def join(scratch: str) -> None:
    global config, request, is_command
    facts = children.handed_down(scratch)
    config = facts["config"]
    request = facts["request"]
    is_command = bool(os.environ.pop(LISTENS, ""))
    watch.share(scratch)
    watch.recognise(request["collect"]["target"])
    if request["limits"]["tripwire"]:
        vars(builtins)[TRIPWIRE_NAME] = Tripwire
    guard.install(config, request["collect"]["secrets"])
    variables.watch_reads(config)
    children.avoid_unix_sockets(config)
    if copies := facts["copies"]:
        texts.redirect(copies)
        children.follow(scratch)
        children.run_scripts_with(copies, _compiled)
    if is_command and request["runner"] != "pytest":  # pytest loads its listener as a plugin.
        importlib.import_module("lsr_sandbox.plain.for_unittest").listen()


def _compiled(path: str) -> object:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)
