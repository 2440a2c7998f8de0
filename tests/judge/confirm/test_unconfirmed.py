"""What gives no verdict blocks a pass, and what has nothing to do with the function does not."""

import socket

import pytest

from lsr import LsrError
from tests.judge.support import RIGHT, STUB, assert_tells_apart, checked

APP = "import m\ndef refund(x): return m.f(-x)\n"
REFUND = "def test_refund(): assert app.refund(1) == -2\n"
# Each file, and words of the remedy for it. A hidden variable is blamed for every skip of its run,
# so these have a run of their own.
LACK_A_VARIABLE = {
    "test_skipped_for_a_hidden_variable.py": (
        f"import os, pytest, app\n@pytest.mark.skipif(not os.getenv('MY_DB'), reason='')\n{REFUND}",
        "allow_env",
    ),
    "test_checks_less_without_one.py": (
        "import os, app\ndef test_it():\n    if os.getenv('MY_MODE'): assert app.refund(1) == -2",
        "allow_env",
    ),
}
OTHER_CAUSES = {
    "test_skipped_for_the_network.py": (
        "import socket, pytest, app, outside\ntry: socket.create_connection(outside.SERVER)\n"
        f"except OSError: pytestmark = pytest.mark.skip\n{REFUND}",
        "allow_network",
    ),
    "test_refused_before_the_call.py": (
        "import app, outside\ndef test_it():\n    open(outside.FILE, 'w')\n    app.refund(1)",
        "allow_write",
    ),
    "test_does_not_load.py": (f"import absent_package, app\n{REFUND}", "absent_package"),
    "test_passes_against_a_strict_mark.py": (
        f"import pytest, app\n@pytest.mark.xfail(reason='TODO', strict=True)\n{REFUND}",
        "remove the mark",
    ),
}


@pytest.fixture
def outside(project, tmp_path):
    """Gives the project a module that names a file and a server, which the sandbox withholds."""
    file = tmp_path / "outside.txt"
    file.touch()
    with socket.create_server(("127.0.0.1", 0)) as server:
        project.write({"outside.py": f"FILE = {str(file)!r}\nSERVER = {server.getsockname()!r}"})
        yield


@pytest.mark.parametrize("files", [LACK_A_VARIABLE, OTHER_CAUSES], ids=["variables", "others"])
def test_each_test_without_a_verdict_blocks_and_has_a_remedy(doubling, outside, monkeypatch, files):
    monkeypatch.setenv("MY_DB", "1")
    monkeypatch.setenv("MY_MODE", "1")
    doubling.write({"app.py": APP})
    doubling.write({file: test for file, (test, _) in files.items()})
    verdict = doubling.check(RIGHT)
    assert verdict.status == "unconfirmed"
    for file, (_, remedy) in files.items():
        assert any(gap.id.startswith(file) and remedy in gap.reason for gap in verdict.gaps), file
    assert doubling.check(RIGHT, exclude=files).is_pass


def test_a_test_that_ends_the_command_leaves_the_body_unwritten(doubling):
    test = f"import os, app\ndef test_a(): os._exit(0)\n{REFUND}"
    before = doubling.write({"app.py": APP, "test_z.py": test}).snapshot()
    (doubling.root.parent / "body").write_text(RIGHT)
    status, answer = doubling.cli("check", "m.py::f", "--body", "../body", "--write")
    assert (status, answer["status"], answer["written"]) == (1, "unconfirmed", False)
    assert "leave" in answer["message"]
    assert doubling.snapshot() == before


def test_a_search_ends_unconfirmed_and_goes_on_after_the_remedy(doubling, model):
    model(RIGHT)
    doubling.write({"app.py": APP, "test_z.py": f"import absent, app\n{REFUND}"})
    search = doubling.search()
    result = search.wait()
    assert (result.status, result.progress.verified) == ("unconfirmed", False)
    with pytest.raises(LsrError, match="not confirmed"):
        search.write()
    doubling.write({"absent.py": ""})
    assert search.resume().wait().message.startswith("f passes 3 tests")


def test_what_cannot_reach_the_function_is_not_called_not_run(doubling, outside):
    module = (doubling.root / "m.py").read_text() + "def fee(days): return 3 * days\n"
    doubling.write(
        {
            "m.py": module,
            "test_red.py": "from m import f, fee\ndef test_fee(): assert fee(3) == 6",
            "test_unloaded.py": "import absent_package",
            "test_skipped.py": "import m, pytest\n@pytest.mark.skip\ndef test_it(): pass",
            "test_refused.py": "import m, outside\ndef test_it(): open(outside.FILE, 'w')",
        }
    )
    verdict = doubling.check(RIGHT)
    assert (verdict.status, verdict.not_run, verdict.unrelated) == ("passed", (), 3)


def test_a_variable_that_only_the_code_asks_for_excuses_nothing(project, monkeypatch):
    monkeypatch.setenv("MY_DEBUG", "0")
    module = (
        "import os\nDEBUG = os.getenv('MY_DEBUG')\nseen = []\ndef f(x): raise NotImplementedError"
    )
    tests = "import m\ndef test_a(): m.f(2)\ndef test_b(): assert m.seen == [2]"
    project.write({"m.py": module, "test_m.py": tests})
    assert_tells_apart(project, "seen.append(x)", "return x")


def test_a_test_that_fails_with_any_body_after_a_call_at_import(project):
    module = "def f(x): return x + x\nclass Shop:\n    LIMIT = f(5)\n    NAME = 'shop'"
    tests = "from m import Shop\ndef test_a(): assert Shop.LIMIT == 10\ndef test_b(): assert Shop.NAME == 'S'"
    project.write({"m.py": module, "test_m.py": tests})
    assert [project.check(body).status for body in (RIGHT, "return x")] == ["unconfirmed", "failed"]


def test_a_slow_test_is_waited_for(doubling):
    slow = "import time\ndef test_it(): time.sleep(5); assert __import__(chr(109)).f(-1) == -2"
    doubling.write({"test_z.py": slow})
    statuses = [
        doubling.check(body, test_timeout=1).status for body in (RIGHT, "return abs(x) * 2")
    ]
    assert statuses == ["passed", "failed"]


def test_a_test_that_is_slow_with_the_present_body_too_gets_its_time(project):
    tests = "import time\nfrom m import f\ndef test_it(): assert f(2) == 4; time.sleep(3)"
    project.write({"m.py": "def f(x):\n    return x + x\n", "test_m.py": tests})
    bodies = (RIGHT, "while True: pass")
    assert [project.check(body, test_timeout=2).status for body in bodies] == ["passed", "failed"]


TWO = "import m, os, pytest, time\ndef test_a(): assert m.f(2) == 4\n"
# The files, a right body, and a wrong one that an excuse might let through.
EXCUSES = {
    "it fails without the body too, with other values": (
        {"test_m.py": TWO + "def test_b(): assert os.getenv('LAST', 'none') == '2'"},
        f"os.environ['LAST'] = str(x)\n{RIGHT}",
        f"os.environ['LAST'] = ''\n{RIGHT}",
    ),
    "it fails alike among fewer tests": (
        {
            "test_a.py": "import os\ndef test_it(): os.environ['TOKEN'] = '1'",
            "test_z.py": "import os\ndef test_it(): assert os.getenv('TOKEN')",
        },
        RIGHT,
        f"os.environ.pop('TOKEN', '')\n{RIGHT}",
    ),
    "the body steers it into a stub": (
        {
            "m.py": STUB + STUB.replace("f(", "g(") + "def h(x): return 1 if f(x) == 10 else g(x)",
            "test_m.py": TWO + "def test_b(): assert m.h(5) == 1",
        },
        RIGHT,
        "return x * x",
    ),
    "it has touched a function that gives None": (
        {
            "m.py": STUB + "def g(): pass\ndef h(x): return f(x) + (g() or 0)",
            "test_m.py": TWO + "def test_b(): assert m.h(5) == 10",
        },
        RIGHT,
        "return x * x",
    ),
    "another folder has an unused namesake": (
        {
            "a/util.py": "",
            "b/util.py": "",
            "b/test_b.py": "import runpy\ndef test_it(): assert runpy.run_path('m.py')['f'](5) == 10",
        },
        RIGHT,
        "return x * x",
    ),
    "a unittest case skips by the result": (
        {
            "test_m.py": TWO + "import unittest\nclass T(unittest.TestCase):\n"
            "    def test_b(self):\n"
            "        y = m.f(5)\n"
            "        if y > 20: self.skipTest('large')\n"
            "        self.assertEqual(y, 10)"
        },
        RIGHT,
        "return x * x",
    ),
    "the body itself skips it": (
        {"test_m.py": TWO + "def test_b(): assert m.f(5) == 10"},
        RIGHT,
        "import unittest\nif x > 2:\n    raise unittest.SkipTest\nreturn x * x",
    ),
}
MAY_WAIT_FOR_A_STUB = (
    "the body steers it into a stub",
    "it has touched a function that gives None",
)


@pytest.mark.parametrize("excuse", EXCUSES)
def test_no_excuse_lets_a_wrong_body_pass(project, excuse):
    files, right, wrong = EXCUSES[excuse]
    project.write({"m.py": STUB, "test_m.py": TWO, "pytest.ini": "", **files})
    expected = "unconfirmed" if excuse in MAY_WAIT_FOR_A_STUB else "failed"
    assert checked(project, wrong).verdict.status == expected
    assert checked(project, right).verdict.status == "passed"


def test_a_red_test_with_state_and_a_clock_of_its_own_does_not_block(project):
    module = (
        f"import time\n_seen = {{}}\ndef stamp(): return _seen.setdefault(1, time.time())\n{STUB}"
    )
    project.write({"m.py": module, "test_m.py": TWO + "def test_b(): assert m.stamp() == 0"})
    assert project.check(RIGHT).summary() == "passes 1 test"
