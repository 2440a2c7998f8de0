"""Files that never end, are missing, or are secret."""

import os
import sys
import uuid
from pathlib import Path

import pytest

from lsr.judge.run import worker
from tests.systems import posix_only

RIGHT = "return x * 2"


@posix_only("named pipes")
@pytest.mark.parametrize("name", [".env", "other.py"])
def test_a_pipe_in_the_workspace_is_not_read(doubling, name):
    os.mkfifo(doubling.root / name)
    assert doubling.check(RIGHT).is_pass


@posix_only("/dev/zero")
def test_a_body_that_never_ends_is_refused(doubling):
    status, result = doubling.cli("check", "m.py::f", "--body", "/dev/zero")
    assert status == 2 and "2 MiB" in result["message"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (b'env_file = ".env.tset"', ".env.tset"),
        ("budget = 5".encode("utf-16"), "config.toml is not UTF-8"),
        (b"budget = ", "config.toml cannot be read"),
    ],
)
def test_settings_that_cannot_be_used_are_refused(doubling, own_home, config, cause):
    (own_home / "config.toml").write_bytes(config)
    status, result = doubling.cli("check", "m.py::f")
    assert status == 2 and cause in result["message"]


@pytest.mark.parametrize(
    "reading", ["open('.env').read()", "__import__('subprocess').getoutput('cat .env')"]
)
def test_a_body_cannot_read_the_env_file_that_the_tests_can(doubling, reading):
    doubling.write({".env": "KEY=hunter2", "conftest.py": "assert 'KEY' in open('.env').read()"})
    answer = doubling.try_body(f"print({reading})\nreturn x")
    assert "hunter2" not in str(answer) and "allow_read" in answer["message"]
    assert doubling.try_body(f"{reading}\n{RIGHT}")["status"] == "failed"
    assert doubling.try_body(f"{reading}\n{RIGHT}", "--allow-read", ".env")["status"] == "passed"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has /dev/shm.")
def test_shared_memory_is_cleared_without_bubblewrap(doubling, monkeypatch):
    monkeypatch.setattr(worker, "bubblewrap", lambda: None)
    path = Path("/dev/shm", f"lsr-test-{uuid.uuid4().hex}")
    assert doubling.check(f"open({str(path)!r}, 'w').close()\n{RIGHT}").is_pass
    doubling.client.close()
    assert not path.exists()
