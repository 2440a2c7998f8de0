"""The server's handle on a sandbox worker."""

import functools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import lsr_sandbox
from lsr.core import log
from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.paths import expanded
from lsr.core.progress import tell_of_tests
from lsr.core.settings import Settings
from lsr.judge.run.process import WorkerProcess
from lsr.workspace.environment import (
    hidden_variables,
    permitted,
    read_env_file,
    sandbox_environment,
)
from lsr.workspace.files import linked_tests
from lsr.workspace.roots import outermost
from lsr_sandbox.messages import FROM_ENV_FILE, Config, Hello, Reply, Report, Request, new_report

_SCRIPT = Path(lsr_sandbox.__file__).with_name("__main__.py")
_ISOLATION = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc".split()
_START_SECONDS = 60
_POLL_SECONDS = 0.02
_LONGEST_COMPLAINT = 200
# Exit statuses.
_BY_SIGKILL = -9
_BY_SIGTERM = -15


@functools.cache
def bubblewrap() -> str | None:
    """Its path, if it is installed and this system lets it make namespaces."""
    program = shutil.which("bwrap") if sys.platform == "linux" else None
    if not program:
        return None
    probe = [program, *_ISOLATION, "--unshare-net", program, "--version"]
    done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True)
    return program if done.returncode == 0 else None


def _under_bubblewrap(program: str, config: Config, command: list[str]) -> list[str]:
    options = list(_ISOLATION)
    for path in (config["scratch"], *config["write"]):
        options += ["--bind-try", path, path]
    if not config["network"]:
        options.append("--unshare-net")
    # From inside, scratch is a mount point that cannot be removed; and we may be killed.
    tidy = ["/bin/sh", "-c", '"$@"; /bin/rm -rf -- "$0"', config["scratch"]]
    return [*tidy, program, *options, "--", *command]


def gaps_in(layers: list[str]) -> str:
    """What the active layers do not stop, or "" if they are complete."""
    gaps = []
    if not {"landlock", "seatbelt"} & set(layers):
        gaps.append("reading your files")
        if "bubblewrap" not in layers:
            gaps.append("changing files through native code or other programs")
    elif not {"bubblewrap", "seatbelt"} & set(layers):
        gaps.append(
            "changing permissions or file times, or writing in /dev/shm, through other programs"
        )
    if not {"bubblewrap", "seccomp", "seatbelt", "network allowed"} & set(layers):
        gaps.append("using the network through native code or other programs")
    if not gaps:
        return ""
    text = f"Here the sandbox does not stop candidate code from {', or '.join(gaps)}."
    if sys.platform == "linux":
        text += " Bubblewrap, where the system permits it, adds a layer."
    return text


class Worker:
    """Starts on first use, and again after a cancel or a crash."""

    def __init__(self, python: Path, root: Path, settings: Settings) -> None:
        self.python = python
        self.root = root
        self.settings = settings
        self.hello = Hello(python="", pytest="", layers=[])
        self.hash_seed = 0
        self._from_file: dict[str, str] = {}
        self._process: WorkerProcess | None = None

    def twin(self, settings: Settings | None = None) -> "Worker":
        """Another of the same Python, whose version and pytest it knows before it has started."""
        twin = Worker(self.python, self.root, settings or self.settings)
        twin.hello = Hello(python=self.hello["python"], pytest=self.hello["pytest"], layers=[])
        return twin

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.is_running

    @property
    def has_newer_python(self) -> bool:
        major, minor, *_ = self.hello["python"].split(".")
        return (int(major), int(minor)) > sys.version_info[:2]

    def withholds(self, variable: str) -> bool:
        """Whether the user's own command would have it. Any other may only stand in a `.env`."""
        return variable in os.environ or variable in self._from_file

    def start(self, cancel: Cancel = NEVER) -> None:
        from_file = read_env_file(self.settings.env_file, self.root)
        if self.is_running and from_file == self._from_file:
            return
        self.close()
        self._from_file = from_file
        self._process = self._new_process()
        reply = self._next_reply(cancel, patience=_START_SECONDS)
        assert reply["kind"] == "started"
        self.hello = reply["hello"]
        if self.settings.allow_network:
            self.hello["layers"].append("network allowed")

    def _new_process(self) -> WorkerProcess:
        scratch = Path(tempfile.mkdtemp(prefix="lsr-")).resolve()
        (scratch / "tmp").mkdir()
        environment = sandbox_environment(self.python, scratch, self.settings.allow_env)
        # A session sets these only once it is confined.
        from_file = permitted(self._from_file, self.settings.allow_env)
        if from_file:
            environment[FROM_ENV_FILE] = json.dumps(from_file)
        if self.hash_seed:
            environment["PYTHONHASHSEED"] = str(self.hash_seed)
        try:
            command = self._command(scratch, passed_on=[*environment, *from_file])
            return WorkerProcess(command, self.root, environment, scratch)
        except OSError as error:
            cause = f"Cannot start {self.python} ({error})"
            raise LsrError(cause, "choose another", "interpreter") from None

    def _command(self, scratch: Path, passed_on: list[str]) -> list[str]:
        wrapper = bubblewrap()
        config: Config = {
            "root": str(self.root),
            "scratch": str(scratch),
            "read": self._resolved(*self.settings.allow_read, *linked_tests(self.root)),
            "write": self._resolved(*self.settings.allow_write),
            "network": self.settings.allow_network,
            "fork": self.settings.fork,
            "layers": ["bubblewrap"] if wrapper else [],
            "hidden": hidden_variables(self.root, passed_on, self._from_file),
            "outermost": str(outermost(self.root)),
            "pytest_options": [],
            "child": False,
        }
        command = [str(self.python), str(_SCRIPT), json.dumps(config)]
        return _under_bubblewrap(wrapper, config, command) if wrapper else command

    def _resolved(self, *paths: str | Path) -> list[str]:
        return [str((self.root / expanded(str(path))).resolve()) for path in paths]

    def ask(self, request: Request, cancel: Cancel) -> Report:
        """A kill may have come from outside, so it is blamed on the run only if it comes twice."""
        report = self._ask_once(request, cancel)
        if report["end"] == "crashed" and report.get("exit") in (_BY_SIGKILL, _BY_SIGTERM):
            log.event("sandbox killed", kind=request["kind"])
            return self._ask_once(request, cancel)
        return report

    def _ask_once(self, request: Request, cancel: Cancel) -> Report:
        self.start(cancel)
        assert self._process
        self._process.send(request)
        try:
            return self._await_report(cancel)
        except LsrError:  # The worker runs no workspace code, so something has killed it.
            return {**new_report("crashed"), "exit": _BY_SIGKILL}
        except KeyboardInterrupt:
            self.close(wait=False)  # Or its reply would be taken for the next request's.
            raise

    def _await_report(self, cancel: Cancel) -> Report:
        while True:
            reply = self._next_reply(cancel)
            if reply["kind"] == "reported":
                return reply["report"]
            if reply["kind"] == "progressed":
                tell_of_tests(reply["done"], reply["total"])

    def _next_reply(self, cancel: Cancel, patience: float = math.inf) -> Reply:
        process = self._process
        assert process
        while patience > 0:
            if cancel.is_set():
                self.close(wait=False)  # A worker that is still starting would delay a cancel.
                raise Stopped
            try:
                reply = process.receive(_POLL_SECONDS)
            except TimeoutError:
                patience -= _POLL_SECONDS
                continue
            if reply is None:
                break
            return reply
        complaint = process.last_complaint()[:_LONGEST_COMPLAINT] or "it gave no answer"
        self.close()
        cause = f"{self.python} cannot run tests ({complaint})"
        raise LsrError(cause, "choose a Python 3.9 or later", "interpreter")

    def close(self, *, wait: bool = True) -> None:
        process = self._process
        self._process = None
        if process:
            process.close(wait=wait)
