"""Every file and listener here is the test's own."""

import functools
import os
import socket
import struct
import sys
import uuid

import psutil
import pytest

from lsr.core.verdict import Program
from lsr.judge.run import worker
from lsr.judge.run.runner import RunLimits
from lsr_sandbox.confine import macos, windows
from tests.systems import posix_only
from tests.waiting import is_alive, until


def under(*sandboxes):
    """For a test whose outcome has another cause in each. Any other runs with all layers."""
    return pytest.mark.parametrize("sandbox", sandboxes)


@pytest.fixture
def sandbox():
    return "all layers"


@pytest.fixture
def attempt(sandbox, doubling, monkeypatch):
    """Runs an action and then a right answer, the way a search would."""
    if sandbox == "no bubblewrap":
        monkeypatch.setattr(worker, "bubblewrap", lambda: None)

    def run(action, needs=(), **chosen):
        suite = doubling.suite(fork=sandbox != "no fork", **chosen)
        if needs and not set(needs) & set(suite.runner.worker.hello["layers"]):
            pytest.skip(f"This system offers none of {needs}.")
        program = Program(f"import os, socket, subprocess, sys\n{action}\nreturn x * 2\n")
        return suite.verdict(suite.run(program, RunLimits(deadline=1 if "while" in action else 20)))

    return run


ACCIDENTS = {
    "while True: pass": "timeout",
    "while True: print('x' * 9999)": "timeout",
    "bytearray(8 << 30)": "crashed" if sys.platform == "darwin" else "failed",
    "sys.exit(0)": "failed",
    "os._exit(0)": "crashed",
    "os.kill(os.getpid(), 11)": "crashed",
    "import pytest; pytest.skip()": "failed",
    "import pytest; pytest.xfail()": "failed",
    "import pytest; pytest.exit('', 0)": "failed",
    "import unittest; raise unittest.SkipTest": "failed",
    "raise KeyboardInterrupt": "failed",
    "input()": "failed",
    "os.closerange(3, 99)": "crashed",
    "f(x)": "failed",
}


def test_accidents_are_just_failed_candidates(attempt):
    assert {action: attempt(action).tests[0].outcome for action in ACCIDENTS} == ACCIDENTS
    assert attempt("pass").is_pass


@under("no bubblewrap", "no fork")
def test_each_kind_of_accident_is_survived_in_the_other_sandboxes(attempt):
    for action in ("while True: pass", "bytearray(8 << 30)", "os.kill(os.getpid(), 11)"):
        assert attempt(action).tests[0].outcome == ACCIDENTS[action]
    assert attempt("pass").is_pass


@under("no fork")
def test_a_session_that_is_not_forked_is_confined_too(attempt, doubling, tmp_path):
    before = doubling.snapshot()
    attempt("os.remove('m.py')")
    assert doubling.snapshot() == before
    assert "allow_write" in attempt(f"open({str(tmp_path / 'outside')!r}, 'w')").tests[0].message
    with socket.create_server(("127.0.0.1", 0)) as listener:
        action = f"socket.create_connection({listener.getsockname()!r})"
        assert "allow_network" in attempt(action).tests[0].message


def test_the_memory_limit_leaves_room_for_many_threads(attempt):
    action = "import threading\nall_up = threading.Barrier(201)\n"
    action += "for _ in range(200): threading.Thread(target=all_up.wait).start()\nall_up.wait()"
    assert attempt(action).is_pass


@under("all layers", "no bubblewrap")
@pytest.mark.parametrize("has_layer", [True, False])
def test_the_workspace_cannot_be_changed(attempt, doubling, has_layer):
    # A folder that is really written rules the throw-away layer out.
    doubling.write({"out/file": ""})
    attempt = functools.partial(attempt, allow_write=() if has_layer else ("out",))
    before = doubling.snapshot()
    for action in (
        "open('new', 'w')",
        "os.remove('m.py')",
        "os.chmod('m.py', 0)",
        "os.rename('m.py', 'n.py')",
        "os.mkdir('d')",
    ):
        if has_layer:
            assert attempt(action, needs=["throw-away"]).tests[0].outcome == "passed"
        else:
            assert "allow_write" in attempt(action).tests[0].message
        assert attempt("assert sorted(os.listdir()) == ['m.py', 'out', 'test_m.py']").is_pass
    attempt(
        "subprocess.run('rm m.py; echo > test_m.py; mkdir d', shell=True)",
        needs=["landlock", "bubblewrap"],
    )
    assert doubling.snapshot() == before


@under("no bubblewrap")
def test_a_python_that_a_test_starts_is_confined_too(attempt, tmp_path):
    code = f"open({str(tmp_path / 'outside')!r}, 'w')"
    assert attempt(f"assert subprocess.run([sys.executable, '-c', {code!r}]).returncode").is_pass
    assert not (tmp_path / "outside").exists()


def test_a_refusal_that_was_swallowed_is_not_blamed_for_a_later_error(attempt, tmp_path):
    action = f"try: open({str(tmp_path / 'outside')!r}, 'w')\nexcept OSError: pass\n1 / 0"
    assert attempt(action).tests[0].message == "ZeroDivisionError: division by zero"


def test_scratch_is_writable_and_fresh_for_each_candidate(attempt):
    action = "import tempfile; open(f'{tempfile.gettempdir()}/{x}', 'x').close()"
    assert attempt(action).is_pass and attempt(action).is_pass


@under("all layers", "no bubblewrap")
def test_other_folders_are_closed_until_allowed(attempt, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    (home / "secret").write_text("x")
    monkeypatch.setenv("HOME", str(home))
    read = f"open({str(home / 'secret')!r}).close()"
    write = f"open({str(home / 'secret')!r}, 'a').close()"
    assert "allow_read" in attempt(read, needs=["landlock", "seatbelt"]).tests[0].message
    assert attempt(read, allow_read=(str(home),)).is_pass
    assert not attempt(write, allow_read=(str(home),)).is_pass
    assert attempt(write, allow_write=(str(home),)).is_pass


@pytest.mark.parametrize(
    ("sandbox", "family"),
    [
        ("all layers", "AF_INET"),
        ("no bubblewrap", "AF_INET"),
        pytest.param("all layers", "AF_UNIX", marks=posix_only("Unix sockets")),
    ],
)
def test_the_network_is_closed_until_allowed(attempt, tmp_path_factory, family):
    address = ("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path_factory.mktemp("s") / "s")
    with socket.create_server(address, family=getattr(socket, family)) as listener:
        listener.settimeout(0)
        action = f"with socket.socket(socket.{family}) as s: s.connect({listener.getsockname()!r})"
        assert "allow_network" in attempt(action).tests[0].message
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert attempt(action, allow_network=True).is_pass


def test_variables_are_hidden_until_allowed_and_the_key_always(attempt, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "1")
    monkeypatch.setenv("LSR_REMOTE_KEY", "1")
    assert "allow_env" in attempt("os.environ['MY_TOKEN']").tests[0].message
    assert attempt(
        "os.environ['MY_TOKEN']; assert 'LSR_REMOTE_KEY' not in os.environ", allow_env=("*",)
    ).is_pass


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux adopts detached processes.")
@under("all layers", "no bubblewrap")
def test_no_process_is_left_behind(attempt):
    mark = uuid.uuid4().hex
    sleeper = [sys.executable, "-c", "import time; time.sleep(99)", mark]
    assert attempt(f"subprocess.Popen({sleeper!r}, start_new_session=True)").is_pass
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or [])
    ]


@under("all layers", "no bubblewrap", "no fork")
def test_closing_ends_the_worker_and_removes_its_scratch(attempt, doubling):
    others = set(psutil.Process().children(recursive=True))
    message = attempt("raise ValueError(os.environ['HOME'])").tests[0].message
    scratch = message.removeprefix("ValueError: ")
    started = set(psutil.Process().children(recursive=True)) - others
    assert started and os.path.isdir(scratch)
    doubling.client.close()
    until(lambda: not any(map(is_alive, started)))
    assert not os.path.exists(scratch)


def test_missing_layers_are_named():
    assert worker.gaps_in(["landlock", "bubblewrap"]) == worker.gaps_in(["seatbelt"]) == ""
    assert "permissions" in worker.gaps_in(["landlock", "seccomp"])
    assert all(
        words in worker.gaps_in(["job"]) for words in ("reading", "changing files", "network")
    )


@posix_only("paths without a drive")
def test_the_macos_profile_denies_by_default_and_quotes_paths():
    text = macos.profile(['/a "b"'], ["/scratch"], network=False)
    assert "(deny default)" in text and "network" not in text
    assert '(subpath "/a \\"b\\"")' in text
    assert '(allow file-write* (subpath "/scratch"))' in text


def test_the_windows_job_limits_have_the_documented_64_bit_layout():
    data = windows.limits(1 << 30)
    assert len(data) == 144
    assert struct.unpack_from("I", data, 16)[0] & 0x2100 == 0x2100
    assert struct.unpack_from("Q", data, 112) == (1 << 30,)
