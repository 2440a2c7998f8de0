"""The process of one sandbox worker: its pipes, and its end."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil

from lsr.judge.run.memory import MemoryWatch
from lsr_sandbox.channel import Inbox, ThreadedInbox, send
from lsr_sandbox.messages import Reply, Request

_EXIT_SECONDS = 2


class WorkerProcess:
    def __init__(
        self, command: list[str], folder: Path, environment: dict[str, str], scratch: Path
    ) -> None:
        """It removes `scratch` when it ends, or if it cannot start and raises OSError."""
        self._scratch = scratch
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        try:
            self._popen = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                cwd=folder,
                env=environment,
                # Ctrl-C is for us. Each system has its own way to keep it from a child.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError:
            shutil.rmtree(scratch)
            self._complaints.close()
            raise
        assert self._popen.stdin and self._popen.stdout
        self.pid = self._popen.pid
        self._input = self._popen.stdin
        self._output = self._popen.stdout
        self._memory = MemoryWatch(self.pid)
        inbox = ThreadedInbox if sys.platform == "win32" else Inbox
        self._replies: Inbox[Reply] = inbox(self._output.fileno())

    @property
    def is_running(self) -> bool:
        return self._popen.poll() is None

    def send(self, request: Request) -> None:
        with contextlib.suppress(OSError):  # If it has died, the missing reply tells.
            send(self._input.fileno(), request)

    def receive(self, seconds: float) -> Reply | None:
        """None if it has ended. Raises TimeoutError."""
        try:
            return self._replies.receive(seconds)
        except TimeoutError:
            self._memory.look()
            raise

    def last_complaint(self) -> str:
        self._complaints.seek(0)
        _, _, line = self._complaints.read().decode(errors="replace").strip().rpartition("\n")
        return line

    def close(self, *, wait: bool) -> None:
        self._complaints.close()
        if wait:
            self._end()
        else:
            threading.Thread(target=self._end).start()

    def _end(self) -> None:
        with contextlib.suppress(OSError):
            self._input.close()  # The worker ends its children and exits when its input ends.
        try:
            self._popen.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            for member in psutil.Process(self.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    member.kill()
            self._popen.kill()
            self._popen.wait()
        self._output.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
