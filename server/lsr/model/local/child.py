"""Starting the model's process, and calling the methods of the `Host` in it."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, ModelCrashError
from lsr.model.local.host import SHOULD_STOP
from lsr.model.local.offload import Gpu

_LONGEST_QUOTE = 200


class ModelProcess:
    def __init__(self, libraries: Path | None = None, *, uses_gpu: bool = True) -> None:
        """`libraries` is the folder of a build from `lsr gpu`, or None for LSR's own."""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        # With either flag, a workspace in the current directory cannot shadow our imports.
        safe_path = "-I" if sys.flags.isolated else "-P"
        self._process = subprocess.Popen(
            [sys.executable, safe_path, "-m", "lsr.model.local.host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=_environment(libraries, uses_gpu=uses_gpu),
            start_new_session=True,  # Ctrl-C is for us: it would look like a crash of the model.
        )

    def call(self, method: str, *arguments: Any, cancel: Cancel = NEVER, **keywords: Any) -> Any:
        reply = self._exchange((method, arguments, keywords))
        while reply == SHOULD_STOP:
            reply = self._exchange(cancel.is_set())
        if isinstance(reply, LsrError):
            raise reply
        return reply

    def _exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise ModelCrashError(
                f"The model's process died ({self._cause_of_death()})",
                "try again, or choose a smaller model if memory ran out",
            ) from None

    def _cause_of_death(self) -> str:
        self._process.kill()
        status = self._process.wait()
        if last_line := self._last_line():
            return last_line[:_LONGEST_QUOTE]
        return f"signal {-status}" if status < 0 else f"status {status}"

    def _last_line(self) -> str:
        try:
            self._log.seek(0)
            said = self._log.read().decode(errors="replace")
        except ValueError:  # Another thread has closed the log.
            return ""
        return said.strip().rpartition("\n")[2]

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        # Leaving the block closes the pipes, which may be broken, and waits for the process.
        with contextlib.suppress(OSError), self._process:
            self._log.close()


def _environment(libraries: Path | None, *, uses_gpu: bool) -> dict[str, str]:
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    if not uses_gpu:  # Metal is linked in, and would start by itself.
        environment["GGML_METAL_DEVICES"] = "0"
    if libraries:
        environment["LLAMA_CPP_LIB_PATH"] = str(libraries)
        # A build's CUDA libraries lie beside it.
        search_path = "PATH" if sys.platform == "win32" else "LD_LIBRARY_PATH"
        folders = [str(libraries)]
        if environment.get(search_path):
            folders.append(environment[search_path])
        environment[search_path] = os.pathsep.join(folders)
    return environment


def gpus_seen_by(libraries: Path | None) -> list[Gpu]:
    """By a build from `lsr gpu`, or with None by LSR's own. A broken one raises."""
    with contextlib.closing(ModelProcess(libraries)) as process:
        return list(process.call("gpus"))
