"""The `lsr` command: its arguments, and the promise that errors end without a traceback."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from lsr import __version__
from lsr.cli import report
from lsr.core.errors import LsrError, NoTestsError
from lsr.core.settings import BACKENDS, STRATEGIES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LsrError(f"{message}; see `{self.prog} --help`.")


def _add_target_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "target",
        metavar="TARGET",
        help="PATH::NAME, such as shop/cart.py::Cart.total, or PATH:LINE",
    )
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
    add("--python", metavar="EXE", help="the interpreter that runs the tests")
    add("--test-timeout", type=float, metavar="SECONDS", help="each test's deadline (5)")
    add("--allow-network", action="store_true", default=None, help="let tests use the network")
    add("--allow-read", action="append", metavar="PATH", help="let tests read this too")
    add("--allow-write", action="append", metavar="PATH", help="let tests write here")
    add("--allow-env", action="append", metavar="NAME", help="let tests see this variable")
    add("--json", action="store_true", help="print one JSON object")


def _add_engine_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        metavar="NAME_OR_PATH",
        help="a name from `lsr model list`, a pulled repository or a GGUF file",
    )
    add("--batch", type=int, metavar="N", help="rollouts written at once (by device)")
    add(
        "--remote-url",
        metavar="URL",
        help="send prompts to this OpenAI-compatible server; code leaves the machine",
    )
    add("--remote-model", metavar="NAME", help="the model's name on that server")


def _add_bench(bench: argparse.ArgumentParser) -> None:
    commands = bench.add_subparsers(dest="action", required=True)
    run = commands.add_parser("run", help="run strategies on task sets; resumes after a kill")
    add = run.add_argument
    add("--data", required=True, metavar="FOLDER", help="the folder with the task files")
    add("--out", required=True, metavar="FILE", help="JSON Lines, appended to")
    add(
        "--sets", default="humaneval,mbpp", help="of humaneval, mbpp and codecontests (%(default)s)"
    )
    add(
        "--split",
        choices=["tune", "report", "all"],
        default="report",
        help="even, odd or all positions",
    )
    add(
        "--limit",
        type=int,
        metavar="N",
        help="the first N tasks of a fixed shuffle, the sets taking turns",
    )
    add("--tasks", metavar="IDS", help="only these tasks")
    add(
        "--strategy",
        dest="variants",
        default="greedy,best-of-n,lsr",
        help="a list; NAME:c=2:m=3:n=10:t=0.8:without=cut sets parameters",
    )
    add(
        "--sweep",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="also run each strategy with each of these values",
    )
    add("--seeds", type=int, default=1, metavar="N", help="independent runs of each task")
    add("--budget", type=float, default=20.0, metavar="SECONDS")
    add("--tokens", type=int, default=0, metavar="N", help="stop each run after this many tokens")
    add("--record", metavar="FILE", help="replay what this file holds, and add what it lacks")
    add("--shard", default="1/1", metavar="I/N", help="this machine's share of the tasks")
    add(
        "--python",
        default=sys.executable,
        metavar="EXE",
        help="an interpreter with numpy, for the hidden tests",
    )
    _add_engine_options(run)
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
    _add_target_options(generate)
    _add_engine_options(generate)
    generate.add_argument(
        "--strategy", choices=STRATEGIES, metavar="NAME", help=", ".join(STRATEGIES)
    )
    generate.add_argument("--budget", type=float, metavar="SECONDS", help="when to stop (60)")
    generate.add_argument("--seed", type=int, default=0, metavar="N")
    generate.add_argument("--fix", action="store_true", help="start from the present body")
    generate.add_argument("--write", action="store_true", help="apply the diff, if all tests pass")

    check = command("check", help="run the tests that exercise a function; needs no model")
    _add_target_options(check)
    check.add_argument("--body", metavar="FILE", help="try these statements as the body")

    serve = command("serve", help="the language server, on stdio")
    _add_engine_options(serve)
    serve.add_argument("--python", metavar="EXE", help="the interpreter that runs the tests")
    serve.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)

    model = command("model", help="download, list or remove models").add_subparsers(
        dest="action", required=True
    )
    model.add_parser("list", help="the catalogue, and what is on disk").add_argument(
        "--json", action="store_true"
    )
    name = "a catalogue name, or OWNER/REPOSITORY[:QUANTIZATION]"
    model.add_parser("pull", help="download a model").add_argument("name", nargs="?", help=name)
    model.add_parser("remove", help="delete a downloaded model").add_argument("name", help=name)

    gpu = command("gpu", help="install the llama.cpp build for this machine's GPU")
    gpu.add_argument(
        "--backend", choices=[each for each in BACKENDS if each != "cpu"], default="auto"
    )

    doctor = command("doctor", help="check the installation, and say how to mend it")
    _add_engine_options(doctor)
    doctor.add_argument("--python", metavar="EXE")
    doctor.add_argument("--json", action="store_true")

    _add_bench(command("bench", help="measure strategies on public task sets"))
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
    except NoTestsError as error:
        status, message = "no-tests", str(error)
    except LsrError as error:
        status, message = "error", str(error)
    except KeyboardInterrupt:
        status, message = "error", "Interrupted."
    except Exception as error:
        if os.environ.get("LSR_DEBUG"):
            raise
        status, message = (
            "error",
            f"Unexpected {type(error).__name__}: {error}; set LSR_DEBUG=1 to see where.",
        )
    return report.failure(
        status, message, as_json="--json" in words, generating=words[:1] == ["generate"]
    )
