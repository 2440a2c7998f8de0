"""Files that never end, are missing, are not UTF-8, or are secret."""

import os
import sys
import uuid
from pathlib import Path

import pytest

from lsr.core.errors import LsrError
from lsr.judge.run import worker
from lsr.workspace.environment import hidden_variables, read_env_file
from lsr.workspace.pytest_config import find_config
from tests.systems import posix_only

RIGHT = "return x * 2"


@posix_only("named pipes")
def test_a_pipe_in_the_workspace_is_not_read(doubling):
    for name in (".env", "other.py"):
        os.mkfifo(doubling.root / name)
    assert doubling.check(RIGHT).is_pass


@posix_only("/dev/zero")
def test_a_body_that_never_ends_is_refused(doubling):
    status, result = doubling.cli("check", "m.py::f", "--body", "/dev/zero")
    assert status == 2 and "2 MiB" in result["message"]


def test_a_missing_env_file_is_refused(doubling, own_home):
    (own_home / "config.toml").write_text('env_file = ".env.tset"')
    status, result = doubling.cli("check", "m.py::f")
    assert status == 2 and ".env.tset" in result["message"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("named.env", lambda root: read_env_file("named.env", root)),
        (".env", lambda root: hidden_variables(root, [], [])),
        ("setup.cfg", lambda root: find_config(root, root)),
    ],
)
def test_a_file_of_settings_that_is_not_utf_8_is_named(tmp_path, name, read, encoding):
    (tmp_path / name).write_text("# café\n", encoding)
    with pytest.raises(LsrError, match=f"{name} is not UTF-8"):
        read(tmp_path)


def test_a_variable_that_no_process_can_have_is_refused(tmp_path):
    (tmp_path / ".env").write_text("RATE=2\0")
    with pytest.raises(LsrError, match="NUL character"):
        read_env_file(".env", tmp_path)


def test_the_names_in_an_env_file_that_is_a_script_are_hidden(tmp_path, caplog):
    script = "MY_A=1\nif true; then echo; fi\nexport MY_B = 'two'\n# MY_C=3\nMY_D=\nMY_E=5\n"
    (tmp_path / ".env").write_text(script, "utf-8-sig")
    hidden = hidden_variables(tmp_path, passed_on=[*os.environ, "MY_E"], from_file=[])
    assert (hidden, caplog.text) == (["MY_A", "MY_B", "MY_D"], "")


def test_a_test_file_that_cannot_be_decoded_is_named_and_allows_no_pass(doubling):
    test = "from m import f\ndef test_it(): assert f(3) == 6\n"
    doubling.write({"test_three.py": test.encode("utf-16")})
    answer = doubling.try_body("return {2: 4, 5: 10}.get(x)")
    assert answer["status"] == "error"
    assert "test_three.py cannot be decoded" in answer["message"]


def test_a_body_cannot_read_the_env_file_that_the_tests_can(doubling):
    doubling.write({".env": "KEY=hunter2", "conftest.py": "assert 'KEY' in open('.env').read()"})
    readings = ["open('.env').read()", "__import__('subprocess').getoutput('cat .env')"]
    for reading in readings:
        answer = doubling.try_body(f"print({reading})\n{RIGHT}")
        assert answer["status"] == "failed"
        assert "hunter2" not in str(answer) and "allow_read" in answer["message"]
    body = "\n".join([*readings, RIGHT])
    assert doubling.try_body(body, "--allow-read", ".env")["status"] == "passed"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has /dev/shm.")
def test_shared_memory_is_cleared_without_bubblewrap(doubling, monkeypatch):
    monkeypatch.setattr(worker, "bubblewrap", lambda: None)
    path = Path("/dev/shm", f"lsr-test-{uuid.uuid4().hex}")
    assert doubling.check(f"open({str(path)!r}, 'w').close()\n{RIGHT}").is_pass
    doubling.client.close()
    assert not path.exists()
