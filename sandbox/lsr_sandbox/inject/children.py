"""Reaches the Pythons that a run starts: its command, pools' workers, scripts and programs."""

from __future__ import annotations

import functools
import importlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Container
from typing import Any

from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.messages import Config
from lsr_sandbox.places import PACKAGE_FOLDER

# Any Python may find this on its path, so it is written for all of them.
_SITECUSTOMIZE = """\
import sys
sys.path[:] = [entry for entry in sys.path if entry != {site!a}]
if sys.version_info >= (3, 9):
    package = sys.modules["lsr_sandbox"] = type(sys)("lsr_sandbox")
    package.__path__ = [{package!a}]
    __import__({module!a}, fromlist=["join"]).join({scratch!a})
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
"""
# A command that starts Python with -I, -E or -S, or with a PYTHONPATH that drops ours.
_IGNORES_PATH = re.compile(
    r"""python[\d.]*(\.exe)?["']? +(-[a-zA-Z]+ +)*-[bBdOqsuv]*[IES]|PYTHONPATH=(?!\S*\$)"""
)
_PLACE_OF_ENV = 10  # Among the parameters of Popen.


def hand_down(scratch: str, module: str, facts: object) -> None:
    """Each Python started from here calls `join` of that module of ours before its main program."""
    site = _site(scratch)
    os.makedirs(site, exist_ok=True)
    text = _SITECUSTOMIZE.format(module=module, site=site, package=PACKAGE_FOLDER, scratch=scratch)
    with open(os.path.join(site, "sitecustomize.py"), "w", encoding="ascii") as file:
        file.write(text)
    with open(os.path.join(scratch, "handed-down"), "w") as file:
        file.write(json.dumps(facts))
    os.environ["PYTHONPATH"] = _path_with(site, os.environ.get("PYTHONPATH"))


def handed_down(scratch: str) -> Any:
    with open(os.path.join(scratch, "handed-down")) as file:
        return json.load(file)


def run_scripts_with(paths: Container[str], compiled: Callable[[str], Any]) -> None:
    """Python reads a script without any loader. It exits properly on this hook's error."""

    def run_script(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "cpython.run_file":
            return
        (script,) = arguments
        if os.path.realpath(script) in paths:
            main = vars(sys.modules["__main__"])
            main["__file__"] = script
            exec(compiled(script), main)
            raise SystemExit

    sys.addaudithook(run_script)


def follow(scratch: str) -> None:
    """Also into a child that is given an environment of its own."""
    site = _site(scratch)
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def start_overlaid(process: Any, args: Any, *rest: Any, **options: Any) -> None:
        given = options.get("env")
        if given is None:
            given = os.environ
        environment = {os.fsdecode(name): value for name, value in given.items()}
        path = _path_with(site, environment.get("PYTHONPATH"))
        if path != environment.get("PYTHONPATH") and len(rest) < _PLACE_OF_ENV:
            options["env"] = {**environment, "PYTHONPATH": path}
        words = args if isinstance(args, (list, tuple)) else [args]
        if _IGNORES_PATH.search(" ".join(map(str, words))):
            watch.set(Flag.ESCAPED)
        start(process, args, *rest, **options)

    subprocess.Popen.__init__ = start_overlaid  # type: ignore[method-assign, assignment]


def avoid_unix_sockets(config: Config) -> None:
    """The sandbox refuses them, and multiprocessing can do without."""
    if config["network"] or sys.platform == "win32":
        return
    # A fork server's workers import everything anew, as spawned ones do.
    contexts: Any = importlib.import_module("multiprocessing.context")
    contexts.ForkServerProcess._Popen = staticmethod(contexts.SpawnProcess._Popen)
    if "bubblewrap" in config["layers"]:  # A manager can use the private loopback instead.
        vars(importlib.import_module("multiprocessing.connection"))["default_family"] = "AF_INET"


def _site(scratch: str) -> str:
    return os.path.join(scratch, "site")


def _path_with(site: str, path: str | os.PathLike[str] | None) -> str:
    if not path:
        return site
    others = [each for each in os.fsdecode(path).split(os.pathsep) if each != site]
    return os.pathsep.join([site, *others])
