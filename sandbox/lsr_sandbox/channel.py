"""JSON messages, one per line, over file descriptors."""

from __future__ import annotations

import json
import os
import queue
import select
import threading
import time
from typing import Any, Generic, TypeVar, cast

from lsr_sandbox.messages import Report, Request

M = TypeVar("M")
_LONGEST_LINE = 64 << 20


class HungUp(Exception):  # noqa: N818 - a signal, not a fault
    """The server is gone, or has cancelled."""


def send(fd: int, message: Report | Request) -> None:
    # The leading newline ends any half line that a killed process left in the pipe.
    data = memoryview(b"\n" + json.dumps(message).encode() + b"\n")
    while data:
        data = data[os.write(fd, data) :]


class Inbox(Generic[M]):
    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._buffer = b""

    def receive(self, timeout: float | None = None, server: Inbox[Any] | None = None) -> M | None:
        """The next message, or None at the end. Raises TimeoutError, or HungUp for `server`."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            while b"\n" in self._buffer:
                line, _, self._buffer = self._buffer.partition(b"\n")
                if line.startswith(b"{"):
                    try:
                        return cast("M", json.loads(line))
                    except ValueError:
                        continue
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                raise TimeoutError
            chunk = self._read(left, server)
            if chunk == b"":
                return None
            self._buffer = (self._buffer + (chunk or b""))[-_LONGEST_LINE:]

    def _read(self, timeout: float | None, server: Inbox[Any] | None) -> bytes | None:
        ready = select.select([self.fd, *([server.fd] if server else [])], [], [], timeout)[0]
        # The server sends nothing while a run is on, so this can only be the end of its pipe.
        if server and server.fd in ready:
            raise HungUp
        return os.read(self.fd, 1 << 16) if ready else None


class ThreadedInbox(Inbox[M]):
    """For systems where `select` does not work on pipes."""

    def __init__(self, fd: int) -> None:
        super().__init__(fd)
        self.ended = False
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=64)
        threading.Thread(target=self._pump, args=(os.dup(fd),), daemon=True).start()

    def _pump(self, fd: int) -> None:
        try:
            while chunk := os.read(fd, 1 << 16):
                self._chunks.put(chunk)
        except OSError:
            pass
        os.close(fd)
        self.ended = True
        self._chunks.put(b"")

    def _read(self, timeout: float | None, server: Inbox[Any] | None) -> bytes | None:
        if isinstance(server, ThreadedInbox) and server.ended:
            raise HungUp
        try:
            return self._chunks.get(timeout=min(timeout or 0.05, 0.05))
        except queue.Empty:
            return b"" if self.ended and self._chunks.empty() else None
