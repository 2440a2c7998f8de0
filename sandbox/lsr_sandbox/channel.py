"""JSON messages, one per line, over file descriptors."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import select
import threading
import time
from typing import Any, Generic, TypeVar, cast

from lsr_sandbox.messages import Event, Reply, Request

Message = TypeVar("Message")
_LONGEST_LINE = 64 << 20
_CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.05


class HungUp(Exception):  # noqa: N818 - a signal, not a fault
    """The server is gone, or has cancelled."""


def send(fd: int, message: Request | Event | Reply) -> None:
    # The leading newline ends any half line that a killed process left in the pipe.
    data = memoryview(b"\n" + json.dumps(message).encode() + b"\n")
    while data:
        written = os.write(fd, data)
        data = data[written:]


class Inbox(Generic[Message]):
    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._buffer = b""

    def receive(
        self, timeout: float | None = None, server: Inbox[Any] | None = None
    ) -> Message | None:
        """The next message, or None at the end. Raises TimeoutError, or HungUp for `server`."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            message = self._take_from_buffer()
            if message is not None:
                return message
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                raise TimeoutError
            chunk = self._read(left, server)
            if chunk == b"":
                return None
            if chunk is not None:
                self._buffer = (self._buffer + chunk)[-_LONGEST_LINE:]

    def _take_from_buffer(self) -> Message | None:
        """Passes over lines that are no message, which a candidate may write by accident."""
        while b"\n" in self._buffer:
            line, _, self._buffer = self._buffer.partition(b"\n")
            if not line.startswith(b"{"):
                continue
            try:
                message = json.loads(line)
            except ValueError:
                continue
            if "kind" in message:
                return cast("Message", message)
        return None

    def _read(self, timeout: float | None, server: Inbox[Any] | None) -> bytes | None:
        """Empty at the end, and None if nothing has come in time."""
        watched = [self.fd, server.fd] if server else [self.fd]
        ready, _, _ = select.select(watched, [], [], timeout)
        # The server sends nothing while a run is on, so this can only be the end of its pipe.
        if server and server.fd in ready:
            raise HungUp
        return os.read(self.fd, _CHUNK_BYTES) if ready else None


class ThreadedInbox(Inbox[Message]):
    """For systems where `select` does not work on pipes."""

    def __init__(self, fd: int) -> None:
        super().__init__(fd)
        self.ended = False
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=64)
        threading.Thread(target=self._pump, args=(os.dup(fd),), daemon=True).start()

    def _pump(self, fd: int) -> None:
        with contextlib.suppress(OSError):
            while chunk := os.read(fd, _CHUNK_BYTES):
                self._chunks.put(chunk)
        os.close(fd)
        self.ended = True
        self._chunks.put(b"")

    def _read(self, timeout: float | None, server: Inbox[Any] | None) -> bytes | None:
        if isinstance(server, ThreadedInbox) and server.ended:
            raise HungUp
        try:
            return self._chunks.get(timeout=min(timeout or _POLL_SECONDS, _POLL_SECONDS))
        except queue.Empty:
            return b"" if self.ended and self._chunks.empty() else None
