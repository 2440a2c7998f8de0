"""Starting children, and making sure that nothing of theirs is left."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Protocol

from lsr_sandbox.channel import Inbox, ThreadedInbox, send
from lsr_sandbox.messages import Config, Event, Request, SwapRequest
from lsr_sandbox.places import PACKAGE_FOLDER


class Child(Protocol):
    pid: int
    events: Inbox[Event]

    def kill(self) -> int:
        """Ends it and its group, and returns its exit status."""


def fork(task: Callable[[], None], private: list[int]) -> int:
    """Runs `task` in a child that leads its own process group and lacks the private pipes."""
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            for fd in private:
                os.close(fd)
            task()
        finally:
            os._exit(1)
    return pid


def wait_for(pid: int) -> int:
    """The child's exit status, which is negative if a signal has ended it."""
    _, status = os.waitpid(pid, 0)
    return os.waitstatus_to_exitcode(status)


class ForkedChild:
    def __init__(self, task: Callable[[int, Inbox[SwapRequest]], None], private: list[int]) -> None:
        events, their_events = os.pipe()
        their_requests, self._requests = os.pipe()
        self.pipes = [events, self._requests]
        self.pid = fork(lambda: task(their_events, Inbox(their_requests)), private + self.pipes)
        os.close(their_events)
        os.close(their_requests)
        self.events: Inbox[Event] = Inbox(events)

    def send(self, message: SwapRequest) -> None:
        with contextlib.suppress(BrokenPipeError):
            send(self._requests, message)

    def kill(self) -> int:
        kill_group(self.pid)
        for fd in self.pipes:
            os.close(fd)
        try:
            return wait_for(self.pid)
        except ChildProcessError:
            return 1


class SpawnedChild:
    """A one-shot interpreter, started ahead of its request, for where fork is absent or unsafe."""

    def __init__(self, config: Config) -> None:
        script = os.path.join(PACKAGE_FOLDER, "__main__.py")
        self._process = subprocess.Popen(
            [sys.executable, script, json.dumps({**config, "child": True})],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdout
        self.pid = self._process.pid
        self.events: Inbox[Event] = ThreadedInbox(self._process.stdout.fileno())

    def send(self, message: Request) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            send(self._process.stdin.fileno(), message)

    def kill(self) -> int:
        if sys.platform != "win32":
            kill_group(self.pid)
        with self._process:
            self._process.kill()
        return self._process.returncode


def kill_group(pid: int) -> None:
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)


def kill_orphans(keep: list[int]) -> None:
    """On Linux this process adopts whatever a candidate detached, so it can end those too."""
    if sys.platform != "linux":
        return
    while orphans := [pid for pid in _children() if pid not in keep]:
        for pid in orphans:
            kill_group(pid)
        for pid in orphans:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)


def _children() -> list[int]:
    me = os.getpid()
    with contextlib.suppress(OSError), open(f"/proc/{me}/task/{me}/children") as listing:
        return [int(pid) for pid in listing.read().split()]
    found = []  # Not every kernel has that file.
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            _, _, after_the_name = stat.read().rpartition(b")")
            _state, parent = after_the_name.split()[:2]
            if int(parent) == me:
                found.append(int(pid))
    return found
