"""The server's handle on a sandbox worker."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil

import lsr_sandbox
from lsr.core import log
from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.paths import expanded
from lsr.core.progress import tell_of_tests
from lsr.core.settings import Settings
from lsr.judge.run.memory import MemoryWatch
from lsr.workspace.environment import (
    hidden_variables,
    permitted,
    read_env_file,
    sandbox_environment,
)
from lsr.workspace.files import linked_tests
from lsr.workspace.roots import outermost
from lsr_sandbox.channel import Inbox, ThreadedInbox, send
from lsr_sandbox.messages import (
    FROM_ENV_FILE,
    Config,
    Hello,
    Report,
    Request,
    new_report,
)

_ISOLATION = [
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--unshare-pid",
    "--unshare-ipc",
]
_START_SECONDS = 60
_KILLED = (-9, -15)  # SIGKILL and SIGTERM.


@functools.cache
def bubblewrap() -> str | None:
    """Its path, if it is installed and this system lets it make namespaces."""
    program = shutil.which("bwrap") if sys.platform == "linux" else None
    if program:
        probe = [program, *_ISOLATION, "--unshare-net", program, "--version"]
        if subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
            return program
    return None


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
    remedy = (
        " Bubblewrap, where the system permits it, adds a layer." if sys.platform == "linux" else ""
    )
    return f"Here the sandbox does not stop candidate code from {', or '.join(gaps)}.{remedy}"


class Worker:
    """Starts on first use, and again after a cancel or a crash."""

    def __init__(self, python: Path, root: Path, settings: Settings) -> None:
        self.python = python
        self.root = root
        self.settings = settings
        self.hello = Hello(python="", pytest="", layers=[])
        self.hash_seed = 0
        self._from_file: dict[str, str] = {}
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def has_newer_python(self) -> bool:
        return tuple(map(int, self.hello["python"].split(".")[:2])) > sys.version_info[:2]

    def withholds(self, variable: str) -> bool:
        """Whether the user's own command would have it. Any other may only stand in a `.env`."""
        return variable in os.environ or variable in self._from_file

    def start(self, cancel: Cancel = NEVER) -> None:
        from_file = read_env_file(self.settings.env_file, self.root)
        if self.is_running and from_file == self._from_file:
            return
        self.close()
        self._from_file = from_file
        self._scratch = Path(tempfile.mkdtemp(prefix="lsr-")).resolve()
        (self._scratch / "tmp").mkdir()
        environment = sandbox_environment(self.python, self._scratch, self.settings.allow_env)
        if later := permitted(from_file, self.settings.allow_env):
            environment[FROM_ENV_FILE] = json.dumps(later)
        environment |= {"PYTHONHASHSEED": str(self.hash_seed)} if self.hash_seed else {}
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        try:
            self._process = subprocess.Popen(
                self._command([*environment, *later]),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                cwd=self.root,
                env=environment,
                # Ctrl-C is for us. Each system has its own way to keep it from a child.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            shutil.rmtree(self._scratch)
            self._complaints.close()
            raise LsrError(
                f"Cannot start {self.python} ({error})", "choose another", "interpreter"
            ) from None
        assert self._process.stdout
        self._memory = MemoryWatch(self._process.pid)
        reader = ThreadedInbox if sys.platform == "win32" else Inbox
        self._replies: Inbox[Report] = reader(self._process.stdout.fileno())
        self.hello = self._reply(cancel, patience=_START_SECONDS)["hello"]
        if self.settings.allow_network:
            self.hello["layers"].append("network allowed")

    def _command(self, passed_on: list[str]) -> list[str]:
        def resolved(paths: tuple[str, ...]) -> list[str]:
            return [str((self.root / expanded(path)).resolve()) for path in paths]

        wrapper = bubblewrap()
        writable = resolved(self.settings.allow_write)
        config: Config = {
            "root": str(self.root),
            "scratch": str(self._scratch),
            "read": resolved((*self.settings.allow_read, *map(str, linked_tests(self.root)))),
            "write": writable,
            "network": self.settings.allow_network,
            "fork": self.settings.fork,
            "layers": ["bubblewrap"] if wrapper else [],
            "hidden": hidden_variables(self.root, passed_on, self._from_file),
            "outermost": str(outermost(self.root)),
            "pytest_options": [],
            "child": False,
        }
        script = Path(lsr_sandbox.__file__).with_name("__main__.py")
        command = [str(self.python), str(script), json.dumps(config)]
        if not wrapper:
            return command
        binds = [
            word for path in (str(self._scratch), *writable) for word in ("--bind-try", path, path)
        ]
        network = [] if self.settings.allow_network else ["--unshare-net"]
        # From inside, scratch is a mount point that cannot be removed; and we may be killed.
        tidy = ["/bin/sh", "-c", '"$@"; /bin/rm -rf -- "$0"', str(self._scratch)]
        return [*tidy, wrapper, *_ISOLATION, *binds, *network, "--", *command]

    def ask(self, request: Request, cancel: Cancel) -> Report:
        """A kill may have come from outside, so it is blamed on the run only if it comes twice."""
        report = self._ask_once(request, cancel)
        if report["end"] == "crashed" and report.get("exit") in _KILLED:
            log.event("sandbox killed", kind=request["kind"])
            return self._ask_once(request, cancel)
        return report

    def _ask_once(self, request: Request, cancel: Cancel) -> Report:
        self.start(cancel)
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):  # If it has died, the missing reply tells.
            send(self._process.stdin.fileno(), request)
        try:
            return self._reply(cancel)
        except LsrError:  # The worker runs no workspace code, so something has killed it.
            return {**new_report("crashed"), "exit": -9}
        except KeyboardInterrupt:
            self.close(wait=False)  # Or its reply would be taken for the next request's.
            raise

    def _reply(self, cancel: Cancel, patience: float = float("inf")) -> Report:
        while patience > 0:
            if cancel.is_set():
                self.close(wait=False)  # A worker that is still starting would delay a cancel.
                raise Stopped
            try:
                reply = self._replies.receive(0.02)
            except TimeoutError:
                patience -= 0.02
                self._memory.look()
                continue
            if reply is None:
                break
            if "progress" not in reply:
                return reply
            tell_of_tests(*reply["progress"])
        self._complaints.seek(0)
        said = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        raise LsrError(
            f"{self.python} cannot run tests ({said[:200] or 'it gave no answer'})",
            "choose a Python 3.9 or later",
            "interpreter",
        )

    def close(self, wait: bool = True) -> None:
        process = self._process
        self._process = None
        if process:
            self._complaints.close()
        if process and wait:
            _end(process, self._scratch)
        elif process:
            threading.Thread(target=_end, args=(process, self._scratch)).start()


def _end(process: subprocess.Popen[bytes], scratch: Path) -> None:
    assert process.stdin and process.stdout
    with contextlib.suppress(OSError):
        process.stdin.close()  # The worker ends its children and exits when its input ends.
    try:
        process.wait(2)
    except subprocess.TimeoutExpired:
        for member in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                member.kill()
        process.kill()
        process.wait()
    process.stdout.close()
    shutil.rmtree(scratch, ignore_errors=True)
