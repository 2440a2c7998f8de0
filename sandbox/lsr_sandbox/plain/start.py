"""What each Python of a plain run does before its main program."""

from __future__ import annotations

import builtins
import importlib
import os

from lsr_sandbox import children, confine, variables
from lsr_sandbox.messages import LISTENS, TRIPWIRE_NAME, Config, PlainRequest
from lsr_sandbox.plain import texts
from lsr_sandbox.watch import Tripwire, watch

# Set by `join`, for the listeners.
config: Config
request: PlainRequest
# Whether this is the command itself, and not a worker of it or a program that a test started.
is_command: bool


def join(scratch: str) -> None:
    global config, request, is_command
    config, request, copies = children.handed_down(scratch)
    is_command = bool(os.environ.pop(LISTENS, ""))
    watch.share(scratch)
    watch.recognise(request["collect"]["target"])
    if request["limits"]["tripwire"]:
        vars(builtins)[TRIPWIRE_NAME] = Tripwire
    confine.install_guard(config, request["collect"]["secrets"])
    variables.watch_reads(config)
    children.avoid_unix_sockets(config)
    if copies:
        texts.redirect(copies)
        children.follow(scratch)
        children.run_scripts_with(copies, _compiled)
    if is_command and request["runner"] != "pytest":
        importlib.import_module("lsr_sandbox.plain.for_unittest").listen()


def _compiled(path: str) -> object:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)
