"""`lsr mcp`."""

import argparse
import functools
import importlib.util
import signal
from pathlib import Path

from lsr.api import LsrError, Target
from lsr.cli.options import flags_from
from lsr.cli.terminal import say


def run(options: argparse.Namespace) -> int:
    if not importlib.util.find_spec("mcp"):
        raise LsrError("`lsr mcp` needs the package mcp", "install LSR with its extra, [mcp]")
    from lsr.mcp.server import serve

    find = functools.partial(
        Target.find,
        tests=options.tests,
        exclude=options.exclude,
        editor=options.editor_settings,
        warn=functools.cache(say),
        **flags_from(options),
    )
    # The SDK would go on waiting for its input. Each child ends by itself when its pipe closes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve(Path.cwd().resolve(), find, say)
    return 0
