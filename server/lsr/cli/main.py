"""The `lsr` command: its arguments, and the promise that errors end without a traceback."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from lsr.api import ABOUT, DEFAULTS, LsrError, Stopped, __version__
from lsr.cli import report

_FUNCTION = "PATH::NAME, such as shop/cart.py::Cart.total, or PATH:LINE"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LsrError(message, f"see `{self.prog} --help`")


def _add_settings(parser: argparse.ArgumentParser, **placeholders: str) -> None:
    for name, placeholder in placeholders.items():
        flag = "--" + name.replace("_", "-")
        default = DEFAULTS[name]
        about = ABOUT[name]
        text = " ".join([about.help, ", ".join(about.choices), f"({default})" if default else ""])
        if isinstance(default, bool):
            parser.add_argument(flag, action="store_true", default=None, help=text)
        elif isinstance(default, tuple):
            parser.add_argument(flag, action="append", metavar=placeholder, help=text)
        else:
            parser.add_argument(flag, type=type(default), metavar=placeholder, help=text)


def _add_target_options(parser: argparse.ArgumentParser, about: str, count: str = "+") -> None:
    add = parser.add_argument
    add("targets", nargs=count, default=["."], metavar="TARGET", help=about)
    add(
        "--tests",
        action="append",
        default=[],
        metavar="PATH",
        help="use these tests (a path or node id), instead of finding them",
    )
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="PATH",
        help="leave these tests out (a path or node id)",
    )
    _add_settings(parser, python="EXE", test_timeout="SECONDS", confirm_timeout="SECONDS")
    _add_settings(parser, allow_network="")
    _add_settings(parser, allow_read="PATH", allow_write="PATH", allow_env="NAME")
    _add_settings(parser, env_file="FILE")
    add("--json", action="store_true", help="print one JSON object")


def _add_engine_options(parser: argparse.ArgumentParser) -> None:
    _add_settings(parser, model="NAME_OR_PATH", batch="N", remote_url="URL", remote_model="NAME")


def _add_bench_options(parser: argparse.ArgumentParser, strategies: str) -> None:
    add = parser.add_argument
    add("--out", required=True, metavar="FILE", help="JSON Lines, appended to")
    add(
        "--split",
        choices=["tune", "report", "all"],
        default="report",
        help="one fixed half of the tasks, the other, or both",
    )
    add(
        "--limit",
        type=int,
        metavar="N",
        help="the first N tasks of a fixed shuffle: the sets taking turns, or of each project",
    )
    add(
        "--strategy",
        dest="variants",
        default=strategies,
        help="a list; NAME:c=2:m=3:n=10:t=0.8:without=prune sets parameters",
    )
    add(
        "--sweep",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="also run each strategy with each of these values",
    )
    add("--seeds", type=int, default=1, metavar="N", help="independent runs of each task")
    add("--budget", type=float, metavar="SECONDS", help="for each run (20; with --tokens, 600)")
    add("--tokens", type=int, default=0, metavar="N", help="stop each run after this many tokens")
    _add_engine_options(parser)


def _add_bench(bench: argparse.ArgumentParser) -> None:
    commands = bench.add_subparsers(dest="action", required=True)
    run = commands.add_parser("run", help="run strategies on task sets; resumes after a kill")
    add = run.add_argument
    add("--data", required=True, metavar="FOLDER", help="the folder with the task files")
    add(
        "--sets",
        default="humaneval,mbpp",
        help="of humaneval, mbpp, codecontests and humanevalfix (%(default)s)",
    )
    add("--tasks", metavar="IDS", help="only these tasks")
    add("--record", metavar="FILE", help="replay what this file holds, and add what it lacks")
    add("--shard", default="1/1", metavar="I/N", help="this machine's share of the tasks")
    add(
        "--python",
        default=sys.executable,
        metavar="EXE",
        help="an interpreter with numpy, for the hidden tests",
    )
    add(
        "--answers",
        type=int,
        default=0,
        metavar="N",
        help="have a simulated user answer N examples",
    )
    _add_bench_options(run, "greedy,best-of-n,lsr")
    project = commands.add_parser("project", help="rewrite or mend a project's tested functions")
    add = project.add_argument
    add("paths", nargs="+", metavar="PATH", help="a project, or a package or a file of one")
    add("--mutate", action="store_true", help="put a bug in each function, and fix it")
    add("--lines", type=int, default=8, metavar="N", help="the longest body (%(default)s)")
    add("--exclude", action="append", default=[], metavar="PATH", help="leave these tests out")
    _add_settings(project, python="EXE", confirm_timeout="SECONDS")
    _add_bench_options(project, "lsr")
    project.set_defaults(record=None, answers=0)
    summary = commands.add_parser("report", help="merge result files into tables and a plot")
    summary.add_argument("files", nargs="+", metavar="FILE")
    summary.add_argument("--baseline", default="best-of-n", help="what the others are paired with")
    summary.add_argument("--strategy", help="only these strategies")
    summary.add_argument(
        "--budget", type=float, metavar="SECONDS", help="as if each run had stopped by then"
    )
    summary.add_argument(
        "--plot", metavar="FILE", help="draw tasks solved against time (needs matplotlib)"
    )


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="lsr", description="Write Python functions that pass your tests, with a local model."
    )
    parser.add_argument("--version", action="version", version=f"lsr {__version__}")
    command = parser.add_subparsers(dest="command", required=True).add_parser

    generate = command("generate", help="search for a body that passes the function's tests")
    _add_target_options(generate, f"{_FUNCTION}; a class, file or folder of stubs; or a test")
    _add_engine_options(generate)
    _add_settings(generate, strategy="NAME", budget="SECONDS")
    generate.add_argument("--seed", type=int, default=0, metavar="N")
    generate.add_argument("--fix", action="store_true", help="start from the present body")
    generate.add_argument("--write", action="store_true", help="save the bodies that pass")
    generate.add_argument(
        "--show-prompt", action="store_true", help="print what the model would read, and stop"
    )
    generate.add_argument(
        "--create", action="store_true", help="make the function that PATH:LINE calls or imports"
    )

    check = command("check", help="run the tests that exercise a function; needs no model")
    _add_target_options(check, _FUNCTION)
    check.add_argument("--body", metavar="FILE", help="try these statements; - reads stdin")
    check.add_argument("--write", action="store_true", help="save that body, if it passes")
    check.add_argument(
        "--examples", action="store_true", help="show calls that the tests do not settle"
    )

    status = command("status", help="list the stubs, and what each waits for; needs no model")
    _add_target_options(status, "a class, a file or a folder (the current one)", "*")
    status.add_argument("--check", action="store_true", help="exit 0 only if no test needs a stub")

    serve = command("serve", help="the language server, on stdio")
    _add_engine_options(serve)
    _add_settings(serve, python="EXE")
    serve.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)

    model = command("model", help="download, list, try or remove models").add_subparsers(
        dest="action", required=True
    )
    model.add_parser("list", help="the catalogue, and what is on disk").add_argument(
        "--json", action="store_true"
    )
    name = "a catalogue name, or OWNER/REPOSITORY[:QUANTIZATION]"
    pull = model.add_parser("pull", help="download a model, and try it")
    pull.add_argument("name", nargs="?", help=name)
    pull.add_argument("--no-test", action="store_true", help="do not try it afterwards")
    test = model.add_parser("test", help="say how a model does on this machine")
    test.add_argument(
        "name", nargs="?", help="a name from the list, or a GGUF file (default: the model in use)"
    )
    model.add_parser("remove", help="delete a downloaded model").add_argument("name", help=name)

    gpu = command("gpu", help="install the llama.cpp build for this machine's GPU")
    gpu.add_argument(
        "--backend",
        choices=[each for each in ABOUT["backend"].choices if each != "cpu"],
        default="auto",
    )

    doctor = command("doctor", help="check the installation, and say how to mend it")
    _add_engine_options(doctor)
    _add_settings(doctor, python="EXE")
    doctor.add_argument("--json", action="store_true")

    _add_bench(command("bench", help="measure strategies on public task sets or a project"))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        options = build_parser().parse_args(words)
        # Imported on demand: `check` must not pay for the model's libraries.
        return int(importlib.import_module(f"lsr.cli.{options.command}").run(options))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except LsrError as error:
        status = "no-tests" if error.code == "no-tests" else "error"
        message = report.worded(str(error), error.code)
    except (KeyboardInterrupt, Stopped):
        status = "error"
        message = "Interrupted."
    except Exception as error:
        if os.environ.get("LSR_DEBUG"):
            raise
        status = "error"
        message = f"Unexpected {type(error).__name__}: {error}; set LSR_DEBUG=1 to see where."
    return report.failure(status, message, as_json="--json" in words, command="".join(words[:1]))
