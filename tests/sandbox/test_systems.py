"""What macOS and Windows need, as far as any system can show it."""

import os
import subprocess
import sys
import venv

import pytest

from lsr import LsrError
from lsr.core.verdict import Program
from lsr.judge.run import memory
from lsr.judge.run.runner import RunLimits
from lsr.workspace import environment, interpreter
from lsr.workspace.environment import read_env_file
from tests.systems import posix_only

RIGHT = "return x * 2"
needs_a_shell = posix_only("a shell script as a stand-in")


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def as_on_a_mac(tmp_path, monkeypatch):
    """A Python that takes the sandbox's paths for macOS, though without Seatbelt."""
    monkeypatch.setattr(memory, "IS_NEEDED", True)
    monkeypatch.setattr(memory, "CEILING_BYTES", 300 << 20)
    start = (
        "import runpy, sys, sysconfig, urllib.request; sysconfig.get_config_vars(); "
        "sys.platform = 'darwin'; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    return str(script(tmp_path / "mac/python", f'exec "{sys.executable}" -P -c "{start}" "$@"'))


@needs_a_shell
def test_a_mac_forks_warm_and_has_its_memory_watched_unseen(doubling, as_on_a_mac):
    doubling.write(
        {
            "test_m.py": """
                import os, threading, time
                from unittest import mock
                from m import f
                imported_in, pause = os.getpid(), time.sleep

                def test_it():
                    with mock.patch("time.sleep") as sleep:
                        pause(0.1)
                        assert f(2) == 4 and not sleep.called and threading.active_count() == 1
                """
        }
    )
    suite = doubling.suite(python=as_on_a_mac)
    assert not {"landlock", "seccomp"} & set(suite.runner.worker.hello["layers"])

    def outcome(body):
        report = suite.run(Program(body + "\n"), RunLimits(deadline=30))
        return suite.verdict(report).tests[0].outcome

    in_a_fork = f"import os, test_m\nassert os.getpid() != test_m.imported_in\n{RIGHT}"
    assert outcome(in_a_fork) == "passed"
    assert outcome("import test_m\nhog = b'x' * (400 << 20)\ntest_m.pause(60)") == "crashed"
    assert outcome(RIGHT) == "passed"


@pytest.mark.slow
@needs_a_shell
def test_a_mac_finds_user_packages_and_asks_for_no_proxy(tmp_path, monkeypatch):
    python = script(tmp_path / "bin/python", "echo /Users/me/Library/Python/3.13")
    monkeypatch.setattr(sys, "platform", "darwin")
    found = environment.sandbox_environment(python, tmp_path, ())
    assert (found["PYTHONUSERBASE"], found["no_proxy"]) == ("/Users/me/Library/Python/3.13", "*")
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid")
    assert "no_proxy" not in environment.sandbox_environment(python, tmp_path, ("HTTPS_PROXY",))


@pytest.mark.slow
@needs_a_shell
def test_the_stores_stub_is_not_taken_for_python(tmp_path, monkeypatch):
    script(tmp_path / "bin/python3", "exit 49")
    real = script(tmp_path / "bin/python", "echo False")
    monkeypatch.setattr(sys, "executable", str(real))
    monkeypatch.setenv("PATH", str(real.parent))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    root = tmp_path / "a/b/c"
    root.mkdir(parents=True)
    assert interpreter.find_interpreter("", root) == real


def test_a_test_has_what_windows_programs_need_and_may_print_beyond_the_code_page(
    doubling, monkeypatch
):
    names = ["USERNAME", "LOCALAPPDATA", "SYSTEMDRIVE"]
    for name in names:
        monkeypatch.setenv(name, os.environ.get(name, "x"))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    body = f"import os\n[os.environ[name] for name in {names}]\nprint('\\N{{CHECK MARK}}')\n{RIGHT}"
    assert doubling.check(body, allow_env=("PYTHONIOENCODING",)).is_pass


@pytest.mark.slow
def test_the_server_leaves_descriptor_0_to_the_null_device():
    program = """
import os
from lsr.lsp import server
server.Server.start_io = lambda _, stdin, stdout: print(os.read(0, 9), stdin.read(), flush=True)
server.serve({})
"""
    done = subprocess.run([sys.executable, "-c", program], input=b"LSP", capture_output=True)
    assert done.stderr.strip() == b"b'' b'LSP'"


def test_the_editors_env_file_gives_the_path_and_what_is_allowed(doubling):
    doubling.write(
        {
            "vendored/rates.py": "TWO = 2",
            ".env": b"\xef\xbb\xbfPYTHONPATH=vendored\r\nRATE='2'\r\nSECRET=x\r\n",
        }
    )
    body = "import os, rates\nassert 'SECRET' not in os.environ\nreturn x * rates.TWO * int(os.environ['RATE']) // 2"
    chosen = {"env_file": ".env", "allow_env": ("RATE",)}
    assert doubling.check(body, **chosen).is_pass
    assert not doubling.check(body, allow_env=("RATE",)).is_pass
    doubling.write({".env": "PYTHONPATH=vendored\nRATE=3\n"})
    assert not doubling.check(body, **chosen).is_pass
    doubling.write({".env": "RATE=2".encode("utf-16")})
    with pytest.raises(LsrError, match="is not UTF-8"):
        doubling.check(body, **chosen)


@pytest.mark.parametrize("name", ["absent", ".", ".env/below", "~nobody-at-all/.env"])
def test_an_env_file_that_is_no_file_is_an_error(tmp_path, name):
    (tmp_path / ".env").write_text("RATE=2")
    with pytest.raises(LsrError, match="correct `env_file`"):
        read_env_file(name, tmp_path)


def test_the_env_file_cannot_loosen_the_sandbox(doubling, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "secret")
    home = tmp_path / "home"
    home.mkdir()
    (home / "secret").write_text("x")
    doubling.write(
        {
            ".env": f"LANGUAGE=${{MY_TOKEN}}\nPYTHONPATH=.{os.pathsep}{home}\n",
            "sitecustomize.py": f"open({str(home / 'escaped')!r}, 'w')",
        }
    )
    body = f"import os\nassert 'secret' not in os.environ['LANGUAGE']\n{RIGHT}"
    assert doubling.check(body, env_file=".env").is_pass and not (home / "escaped").exists()
    if {"landlock", "seatbelt"} & set(doubling.suite().runner.worker.hello["layers"]):
        body = f"open({str(home / 'secret')!r}).close()\n{RIGHT}"
        assert "allow_read" in doubling.check(body, env_file=".env").tests[0].message


def test_the_other_systems_environment_is_passed_over(tmp_path, monkeypatch):
    ours = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    theirs = "bin/python" if os.name == "nt" else "Scripts/python.exe"
    for python in (tmp_path / ".venv" / theirs, tmp_path / "venv" / ours):
        python.parent.mkdir(parents=True)
        python.touch()
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    assert interpreter.find_interpreter("", tmp_path) == tmp_path / "venv" / ours


@pytest.mark.parametrize("folder", [".pixi/envs", ".hatch", ".tox"])
def test_a_tools_environment_with_pytest_is_found(tmp_path, monkeypatch, folder):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    for name in ("docs", "lint", "test"):
        venv.create(tmp_path / folder / name, symlinks=os.name != "nt")
        if name != "docs":
            (packages,) = (tmp_path / folder / name).rglob("site-packages")
            (packages / "pytest.py").touch()
    assert interpreter.find_interpreter("", tmp_path).is_relative_to(tmp_path / folder / "test")
