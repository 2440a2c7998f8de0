"""Lays the candidate over the Pythons that tests start: pools' workers, scripts and commands."""

from __future__ import annotations

import functools
import importlib
import json
import multiprocessing.context
import os
import re
import subprocess
import sys
from typing import Any

from lsr_sandbox import confine, variables
from lsr_sandbox.messages import Collect, Config
from lsr_sandbox.overlay import Overlay
from lsr_sandbox.watch import Flag, watch

# Any Python may find this on its path, so it is written for all of them.
_SITECUSTOMIZE = """\
import sys
sys.path[:] = [entry for entry in sys.path if entry != {site!a}]
if sys.version_info >= (3, 9):
    package = sys.modules["lsr_sandbox"] = type(sys)("lsr_sandbox")
    package.__path__ = [{package!a}]
    __import__("lsr_sandbox.children").children.join({scratch!a})
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
"""
_IGNORES_PATH = re.compile(
    r"""python[\d.]*(\.exe)?["']? +(-[a-zA-Z]+ +)*-[bBdOqsuv]*[IES]|PYTHONPATH=(?!\S*\$)"""
)
_PLACE_OF_ENV = 10  # Among the parameters of Popen.


def prepare(scratch: str) -> None:
    importlib.import_module("multiprocessing.connection")  # Once, and not in each session.
    site = _site(scratch)
    os.mkdir(site)
    with open(os.path.join(site, "sitecustomize.py"), "w", encoding="ascii") as file:
        file.write(
            _SITECUSTOMIZE.format(site=site, package=os.path.dirname(__file__), scratch=scratch)
        )


def hand_down(config: Config, collect: Collect) -> None:
    """In a session, before the tests are imported."""
    with open(os.path.join(config["scratch"], "texts"), "w") as file:
        file.write(json.dumps([config, collect]))
    os.environ["PYTHONPATH"] = _path_with(_site(config["scratch"]), os.environ.get("PYTHONPATH"))
    _follow_children(config)


def join(scratch: str) -> None:
    """In a new Python, before its main program."""
    with open(os.path.join(scratch, "texts")) as file:
        config, collect = json.load(file)
    overlay = Overlay(collect, False, scratch)
    confine.install_guard(config)
    overlay.install()
    watch.share(scratch)
    watch.install()
    watch.is_child = True
    variables.watch_reads(config, is_first=False)
    _follow_children(config)

    def run_overlaid_script(event: str, arguments: tuple[Any, ...]) -> None:
        """Python reads a script without any loader. It exits properly on this hook's error."""
        if event == "cpython.run_file" and overlay.covers(arguments[0]):
            main = vars(sys.modules["__main__"])
            main["__file__"] = arguments[0]
            exec(overlay.compile(arguments[0]), main)
            raise SystemExit

    sys.addaudithook(run_overlaid_script)


def _follow_children(config: Config) -> None:
    site, start = _site(config["scratch"]), subprocess.Popen.__init__

    @functools.wraps(start)
    def start_overlaid(process: Any, args: Any, *rest: Any, **options: Any) -> None:
        given = options.get("env")
        environment = {
            os.fsdecode(k): v for k, v in (os.environ if given is None else given).items()
        }
        path = _path_with(site, environment.get("PYTHONPATH"))
        if path != environment.get("PYTHONPATH") and len(rest) < _PLACE_OF_ENV:
            options["env"] = {**environment, "PYTHONPATH": path}
        words = args if isinstance(args, (list, tuple)) else [args]
        if _IGNORES_PATH.search(" ".join(map(str, words))):
            watch.set(Flag.ESCAPED)
        start(process, args, *rest, **options)

    subprocess.Popen.__init__ = start_overlaid  # type: ignore[method-assign, assignment]
    if not config["network"] and sys.platform != "win32":
        # A fork server needs a Unix socket. Its workers import everything anew, as spawned ones do.
        contexts: Any = multiprocessing.context
        contexts.ForkServerProcess._Popen = staticmethod(contexts.SpawnProcess._Popen)
        if "bubblewrap" in config["layers"]:  # A manager can use the private loopback instead.
            vars(importlib.import_module("multiprocessing.connection"))["default_family"] = (
                "AF_INET"
            )


def _site(scratch: str) -> str:
    return os.path.join(scratch, "site")


def _path_with(site: str, path: str | os.PathLike[str] | None) -> str:
    others = [each for each in os.fsdecode(path).split(os.pathsep) if each != site] if path else []
    return os.pathsep.join([site, *others])
