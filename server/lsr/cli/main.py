"""The `lsr` command, and the promise that errors end without a traceback."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from lsr.api import LsrError, Stopped
from lsr.cli.arguments import build_parser
from lsr.cli.printing import show_failure
from lsr.reports.report import status_of, worded


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        return _run(words)
    except BrokenPipeError:
        # Python would fail again when it flushes stdout at the exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except LsrError as error:
        status = status_of(error)
        message = worded(str(error), error.code)
    except (KeyboardInterrupt, Stopped):
        status = "error"
        message = "Interrupted."
    except Exception as error:
        if os.environ.get("LSR_DEBUG"):
            raise
        status = "error"
        message = f"Unexpected {type(error).__name__}: {error}; set LSR_DEBUG=1 to see where."
    command = words[0] if words else ""
    return show_failure(status, message, command=command, as_json="--json" in words)


def _run(words: list[str]) -> int:
    options = build_parser().parse_args(words)
    # Imported on demand: `check` must not pay for the model's libraries.
    command = importlib.import_module(f"lsr.cli.{options.command}")
    return int(command.run(options))
