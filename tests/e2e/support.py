import contextlib
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import psutil

from tests.waiting import until

ROOT = Path(__file__).parents[2]
SCREENSHOTS = ROOT / ".e2e"


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not on PATH; .ci/run shows how to install it."
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def service(command, health, **options):
    """Run a server until the block ends, once its `health` URL answers."""

    def is_up():
        assert process.poll() is None, f"{command[0]} exited."
        time.sleep(0.2)
        with contextlib.suppress(OSError), urllib.request.urlopen(health, timeout=5):
            return True
        return False

    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            until(is_up)
            yield process
        finally:
            with contextlib.suppress(psutil.Error):
                for member in psutil.Process(process.pid).children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        member.kill()
            process.kill()


@contextlib.contextmanager
def llama_server(model, *options):
    port = free_port()
    command = [
        program("llama-server"),
        "-m",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "4096",
        *options,
    ]
    with service(command, f"http://127.0.0.1:{port}/health") as process:
        yield f"http://127.0.0.1:{port}", process
