"""Every command and flag of `lsr`."""

import argparse
import json
import sys
from argparse import ArgumentParser
from typing import NoReturn

from lsr.api import ABOUT, DEFAULTS, LsrError, __version__

_FUNCTION = "PATH::NAME, such as shop/cart.py::Cart.total, or PATH:LINE"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LsrError(message, f"see `{self.prog} --help`")


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="lsr", description="Write Python functions that pass your tests, with a local model."
    )
    parser.add_argument("--version", action="version", version=f"lsr {__version__}")
    command = parser.add_subparsers(dest="command", required=True).add_parser
    _add_generate(command("generate", help="search for a body that passes the function's tests"))
    _add_check(command("check", help="run the tests that exercise a function; needs no model"))
    _add_status(command("status", help="list the stubs, and what each waits for; needs no model"))
    _add_serve(command("serve", help="the language server, on stdio"))
    _add_mcp(command("mcp", help="a server for agents, on stdio, for the current folder"))
    _add_model(command("model", help="download, list, try or remove models"))
    _add_gpu(command("gpu", help="install the llama.cpp build for this machine's GPU"))
    _add_doctor(command("doctor", help="check the installation, and say how to mend it"))
    _add_bench(command("bench", help="measure strategies on public task sets or a project"))
    return parser


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _add_generate(parser: ArgumentParser) -> None:
    _add_target_options(parser, f"{_FUNCTION}; a class, file or folder of stubs; or a test")
    _add_engine_options(parser)
    _add_settings(parser, strategy="NAME", budget="SECONDS", tokens="N")
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N")
    add("--fix", action="store_true", help="start from the present body")
    add("--write", action="store_true", help="save the bodies that pass")
    add("--show-prompt", action="store_true", help="print what the model would read, and stop")
    add("--create", action="store_true", help="make the function that PATH:LINE calls or imports")


def _add_check(parser: ArgumentParser) -> None:
    _add_target_options(parser, f"{_FUNCTION}; or a class, a file or a folder", count="*")
    parser.set_defaults(targets=[])
    add = parser.add_argument
    add(
        "--changed",
        nargs="?",
        const="HEAD",
        metavar="REV",
        help="only the functions that differ from this git revision (HEAD)",
    )
    add("--body", metavar="FILE", help="try these statements; - reads stdin")
    add("--write", action="store_true", help="save that body, if it passes")
    add("--examples", action="store_true", help="show calls that the tests do not settle")


def _add_status(parser: ArgumentParser) -> None:
    _add_target_options(parser, "a class, a file or a folder (the current one)", count="*")
    parser.add_argument("--check", action="store_true", help="exit 0 only if no test needs a stub")


def _add_serve(parser: ArgumentParser) -> None:
    _add_engine_options(parser)
    _add_settings(parser, python="EXE")
    # Many editors pass this to every language server.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)


def _add_mcp(parser: ArgumentParser) -> None:
    _add_test_options(parser)
    _add_engine_options(parser)
    _add_settings(parser, budget="SECONDS", tokens="N")
    # The VS Code extension passes its settings on, as JSON.
    parser.add_argument("--editor-settings", type=json.loads, default={}, help=argparse.SUPPRESS)


def _add_model(parser: ArgumentParser) -> None:
    action = parser.add_subparsers(dest="action", required=True).add_parser
    name_help = "a catalogue name, or OWNER/REPOSITORY[:QUANTIZATION]"
    listing = action("list", help="the catalogue, and what is on disk")
    listing.add_argument("--json", action="store_true")
    pull = action("pull", help="download a model, and try it")
    pull.add_argument("name", nargs="?", help=name_help)
    pull.add_argument("--no-test", action="store_true", help="do not try it afterwards")
    test = action("test", help="say how a model does on this machine")
    test.add_argument(
        "name", nargs="?", help="a name from the list, or a GGUF file (default: the model in use)"
    )
    remove = action("remove", help="delete a downloaded model")
    remove.add_argument("name", help=name_help)


def _add_gpu(parser: ArgumentParser) -> None:
    backends = [each for each in ABOUT["backend"].choices if each != "cpu"]
    parser.add_argument("--backend", choices=backends, default="auto")


def _add_doctor(parser: ArgumentParser) -> None:
    _add_engine_options(parser)
    _add_settings(parser, python="EXE")
    parser.add_argument("--json", action="store_true")


def _add_bench(parser: ArgumentParser) -> None:
    action = parser.add_subparsers(dest="action", required=True).add_parser
    _add_bench_run(action("run", help="run strategies on task sets; resumes after a kill"))
    _add_bench_project(action("project", help="rewrite or mend a project's tested functions"))
    _add_bench_report(action("report", help="merge result files into tables and a plot"))


def _add_bench_run(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, metavar="FOLDER", help="the task files, or a checkout of Exercism")
    add(
        "--sets",
        default="humaneval,mbpp",
        help="of humaneval, mbpp, codecontests, humanevalfix, exercism and exercism-stubs "
        "(%(default)s)",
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
    _add_bench_options(parser, "greedy,best-of-n,lsr")


def _add_bench_project(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a project, or a package or a file of one")
    add("--mutate", action="store_true", help="put a bug in each function, and fix it")
    add("--lines", type=int, default=8, metavar="N", help="the longest body (%(default)s)")
    add("--exclude", action="append", default=[], metavar="PATH", help="leave these tests out")
    _add_settings(parser, python="EXE", confirm_timeout="SECONDS")
    _add_bench_options(parser, "lsr")
    parser.set_defaults(record=None, answers=0)


def _add_bench_report(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE")
    add("--baseline", default="best-of-n", help="what the others are paired with")
    add("--strategy", help="only these strategies")
    add("--budget", type=float, metavar="SECONDS", help="as if each run had stopped by then")
    add("--plot", metavar="FILE", help="draw tasks solved against time (needs matplotlib)")


def _add_bench_options(parser: ArgumentParser, strategies: str) -> None:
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


def _add_target_options(parser: ArgumentParser, about: str, count: str = "+") -> None:
    parser.add_argument("targets", nargs=count, default=["."], metavar="TARGET", help=about)
    _add_test_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _add_test_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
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


def _add_engine_options(parser: ArgumentParser) -> None:
    _add_settings(parser, model="NAME_OR_PATH", batch="N", remote_url="URL", remote_model="NAME")


def _add_settings(parser: ArgumentParser, **placeholders: str) -> None:
    """A flag for each of these settings. It is None unless it is given."""
    for name, placeholder in placeholders.items():
        flag = flag_of(name)
        default = DEFAULTS[name]
        about = ABOUT[name]
        shown_default = f"({default})" if default else ""
        text = " ".join([about.help, ", ".join(about.choices), shown_default])
        if isinstance(default, bool):
            parser.add_argument(flag, action="store_true", default=None, help=text)
        elif isinstance(default, tuple):
            parser.add_argument(flag, action="append", metavar=placeholder, help=text)
        else:
            parser.add_argument(flag, type=type(default), metavar=placeholder, help=text)
