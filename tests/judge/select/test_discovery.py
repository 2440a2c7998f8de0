"""Which tests are chosen for a function, and what is said when none can be."""

import os
import sysconfig
from pathlib import Path
from unittest import mock

import pytest

from lsr.core.errors import LsrError, NoTestsError
from lsr.core.verdict import Program
from lsr.judge.run import cache
from lsr.workspace.interpreter import find_interpreter
from lsr.workspace.roots import find_project, find_root
from lsr.workspace.watcher import plan_watches
from tests.judge.support import RIGHT, STUB, bare_venv
from tests.systems import posix_only
from tests.waiting import PATIENCE


def calling(statement, name="f"):
    return f"{statement}\ndef test_it():\n    assert {name}(2) == 4\n"


def ids_of(verdict):
    return [test.id for test in verdict.tests]


LAYOUTS = {
    "src with pythonpath": {
        "src/pkg/m.py": STUB,
        "src/pkg/__init__.py": "",
        "pytest.ini": "[pytest]\npythonpath = src",
        "tests/test_a.py": calling("from pkg.m import f"),
    },
    "namespace": {"space/pkg/m.py": STUB, "tests/test_a.py": calling("from space.pkg.m import f")},
    "re-export and alias": {
        "pkg/m.py": STUB,
        "pkg/__init__.py": "from .m import f as double",
        "tests/test_a.py": calling("from pkg import double as twice", "twice"),
    },
    "indirect": {
        "m.py": STUB,
        "api.py": "import m\ndef g(x): return m.f(x)",
        "test_a.py": calling("from api import g", "g"),
    },
    "computed import": {"m.py": STUB, "test_a.py": calling("g = __import__(chr(109)).f", "g")},
    "fixture in conftest": {
        "m.py": STUB,
        "conftest.py": "import pytest, m\n@pytest.fixture(scope='session')\ndef four(): return m.f(2)",
        "tests/test_a.py": "def test_it(four): assert four == 4",
    },
    "own file pattern": {
        "m.py": STUB,
        "tox.ini": "[pytest]\npython_files = check_*.py",
        "check_a.py": calling("from m import f"),
    },
    "tests beside the function": {"m.py": calling(STUB)},
    "text doctest": {
        "m.py": STUB,
        "pytest.ini": "[pytest]\naddopts = --doctest-glob=*.rst",
        "a.rst": ">>> import m\n>>> m.f(2)\n4\n",
    },
    "setUp of a mixin": {
        "m.py": STUB,
        "base.py": "import m\nclass Mixin:\n    def setUp(self): self.y = m.f(2)\n    def test_it(self): self.assertEqual(self.y, 4)",
        "test_a.py": "import unittest, base\nclass TestA(base.Mixin, unittest.TestCase): pass",
    },
}
# In these, the project's own command needs more than pytest's defaults to find the test.
CONFIRMED = ("src with pythonpath", "own file pattern", "tests beside the function", "text doctest")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(project, layout):
    project.write(LAYOUTS[layout])
    target = next(iter(LAYOUTS[layout])) + "::f"
    suite = project.suite(target)
    assert suite.check(None).summary() == "passes 0 of 1 test"
    verdict = project.check(RIGHT, target) if layout in CONFIRMED else suite.check(Program(RIGHT))
    assert verdict.summary() == "passes 1 test"


def test_every_user_of_a_fixture_that_calls_the_function_is_found(project):
    tests = "".join(f"def test_{n}(y): assert y == 4\n" for n in range(3))
    for scope in ("function", "module"):
        fixture = f"import pytest, m\n@pytest.fixture(scope={scope!r})\ndef y(): return m.f(2)\n"
        project.write({f"test_{scope}.py": fixture + tests})
    assert project.write({"m.py": STUB}).check(RIGHT).passed == 6


def test_plugins_and_addopts_work_and_leave_nothing_behind(project, model, monkeypatch):
    """A search and a check, with the plugins loading by themselves as they do for users."""
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    options = "-x --cov=m --cov-fail-under=100 --junitxml=out.xml --strict-markers -m 'not slow'"
    project.write(
        {
            "m.py": STUB,
            "pytest.ini": f"[pytest]\naddopts = {options}\nmarkers = slow\nlog_file = a.log\nfilterwarnings = error"
            "\nasyncio_default_fixture_loop_scope = function",
            "test_m.py": """
                import pytest, uuid
                from hypothesis import given, strategies
                from m import f

                @pytest.mark.parametrize("x", [1, 2], ids=lambda x: f"a::{uuid.uuid4()}")
                def test_cases(x, tmp_path):
                    (tmp_path / "file").write_text("x")
                    assert f(x) == 2 * x

                @pytest.mark.asyncio
                async def test_async():
                    assert f(3) == 6

                @given(strategies.integers())
                def test_property(x):
                    assert f(x) == x + x

                @pytest.mark.slow
                def test_deselected():
                    assert f(1) == 0
                """,
        }
    )
    before = project.snapshot()
    model("return 4", RIGHT)
    result = project.search(budget=PATIENCE).wait()
    assert (result.status, result.progress.program.body) == ("passed", f"{RIGHT}\n")
    assert project.check(RIGHT).summary() == "passes 4 tests"
    assert project.check("return 4").summary() == "passes 1 of 4 tests"
    assert project.snapshot() == before


def test_unrelated_tests_never_block_and_a_second_check_does_not_run_them(doubling, tmp_path):
    log = tmp_path / "log"
    log.touch()
    doubling.write(
        {
            "test_broken.py": "import m, missing_package",
            "test_syntax.py": "def (",
            "test_other.py": f"import m\ndef test_logs(): open({str(log)!r}, 'a').write('x')",
            "other.py": "def f(x): return 0",
            "test_namesake.py": calling("import m\nfrom other import f"),
        }
    )
    runs = []
    for _ in range(2):
        verdict = doubling.check(RIGHT, allow_write=(str(log),))
        assert (verdict.summary(), verdict.unrelated) == ("passes 2 tests", 3)
        runs.append(log.read_text())
    assert runs[0] == runs[1]


def test_skips_and_expected_failures_are_listed_but_not_counted(doubling):
    doubling.write(
        {
            "test_more.py": """
                import pytest
                from m import f
                @pytest.mark.skip
                def test_marked(): f(1)
                def test_skips_itself():
                    f(1)
                    pytest.skip()
                @pytest.mark.xfail(strict=True, reason="It overflows.")
                def test_expected(): assert f(1) == 3
                """
        }
    )
    verdict = doubling.check(RIGHT)
    assert (verdict.passed, verdict.total, len(verdict.tests), len(verdict.not_run)) == (2, 2, 5, 3)
    assert doubling.check(RIGHT, exclude=["test_m.py"]).status == "no-tests"


def test_a_failing_subtest_fails_its_test(project):
    test = "import unittest, m\nclass T(unittest.TestCase):\n    def test_it(self):\n        for x in (1, 2):\n            with self.subTest(x): self.assertEqual(m.f(x), 2 * x)"
    verdict = project.write({"m.py": STUB, "test_m.py": test}).check("return 4")
    assert verdict.summary() == "passes 0 of 1 test"


def test_choosing_and_excluding_tests(doubling):
    two = ["test_m.py::test_two"]
    assert ids_of(doubling.check(RIGHT, tests=two)) == two
    assert ids_of(doubling.check(RIGHT, exclude=two)) == ["test_m.py::test_five"]
    with pytest.raises(LsrError, match="no test test_m"):
        doubling.check(RIGHT, tests=["test_m.py::test_typo"])
    with pytest.raises(NoTestsError):
        doubling.write({"test_x.py": "def test_it(): pass"}).check(RIGHT, tests=["test_x.py"])


@pytest.mark.parametrize(
    ("body", "files", "counted"),
    [
        ("pass", {"test_m.py": calling("from m import f")}, True),
        ("return x * 2", {"test_m.py": calling("from m import f")}, False),
        ("return x * 2", {}, True),
        (
            "return x * 2",
            {
                "test_m.py": calling("from m import f"),
                "pytest.ini": "[pytest]\naddopts = --doctest-modules",
            },
            True,
        ),
    ],
)
def test_when_the_docstrings_examples_count(project, body, files, counted):
    project.write(
        {"m.py": f'def f(x):\n    """\n    >>> f(3)\n    6\n    """\n    {body}\n', **files}
    )
    verdict = project.check(RIGHT)
    assert verdict.is_pass
    assert [test.id for test in verdict.tests].count("m.py::m.f") == counted


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"test_m.py": calling("import missing_package\nfrom m import f")},
            "No module named 'missing_package'",
        ),
        ({"m.py": "import missing_package\n" + STUB}, "No module named 'missing_package'"),
        ({"pytest.ini": "[pytest]\naddopts = --absent-plugin-flag"}, "--absent-plugin-flag"),
    ],
)
def test_tests_that_cannot_be_loaded_are_named_before_a_search(doubling, files, words):
    with pytest.raises(LsrError, match=words):
        doubling.write(files).suite()


def test_a_test_that_fails_before_the_call_is_named_before_a_search(doubling):
    doubling.write({"test_m.py": "from m import f\ndef test_it(db): f(1)"})
    (blocker,) = doubling.suite().relevant.blockers
    assert "fixture 'db' not found" in str(blocker)


def test_a_test_that_only_the_tripwire_broke_is_no_obstacle(project):
    test = "():\n    assert not m.state\n    m.state.append(1)\n    m.f()\n"
    project.write(
        {
            "m.py": "state = []\ndef f(): ...",
            "test_m.py": f"import m\ndef test_a{test}def test_b{test}",
        }
    )
    assert project.suite().relevant.blockers == []
    assert project.check("state.clear()").summary() == "passes 2 tests"


def test_unsaved_buffers_count(doubling):
    buffers = {
        "m.py": "def f(x): return x * 3",
        "test_m.py": "import m\ndef test_new(): assert m.f(1) == 4",
    }
    doubling.edit(buffers)
    (test,) = doubling.check().tests
    assert (test.id, test.message) == ("test_m.py::test_new", "assert 3 == 4")


def test_work_is_reused_until_a_file_changes_or_a_new_one_appears(doubling):
    first = doubling.suite()
    assert doubling.suite() is first
    doubling.write({"test_m.py": calling("from m import f")})
    assert doubling.client.tests(doubling.target()) == ["test_m.py::test_it"]
    doubling.write({"new/test_new.py": calling("from m import f")})
    assert doubling.check(RIGHT).total == 2


def test_what_was_found_outlasts_a_log_an_edit_of_the_body_and_choosing(
    doubling, model, monkeypatch
):
    model(RIGHT)
    discover = mock.Mock(wraps=cache.discover)
    monkeypatch.setattr(cache, "discover", discover)
    assert len(doubling.client.tests(doubling.target())) == 2
    doubling.write({"debug.log": "x"})
    doubling.edit(
        {"m.py": (doubling.root / "m.py").read_text().replace("raise N", "return 4  # N")}
    )
    assert doubling.check().summary() == "passes 1 of 2 tests"
    result = doubling.search(exclude=["test_m.py::test_two"]).wait()
    assert result.message.startswith("f passes 1 test") and discover.call_count == 1


def test_environments_and_build_folders_are_not_watched(project):
    project.write(
        {"e/pyvenv.cfg": "", "build/a.py": "", "src/a/b.py": "", "web/node_modules/x/a.py": ""}
    )
    assert set(plan_watches(project.root)) == {
        (project.root, False),
        (project.root / "src", True),
        (project.root / "web", False),
    }


def test_unittest_and_doctests_without_pytest_in_an_oddly_named_environment(project, tmp_path):
    python, _ = bare_venv(tmp_path / 'it\'s my "env"')
    project.write(
        {
            "m.py": 'def f(x):\n    """\n    >>> f(3)\n    6\n    """\n',
            "tests/test_m.py": """
                import unittest, m
                class T(unittest.TestCase):
                    @classmethod
                    def setUpClass(cls): cls.x = 2
                    def test_it(self): self.assertEqual(m.f(self.x), 4)
                    def test_unrelated(self): self.fail()
                def test_plain(): assert m.f(1) == 2
                """,
        }
    )
    assert project.check(RIGHT, python=str(python)).summary() == "passes 3 tests"
    failing = project.check("return 0", python=str(python))
    assert [test.actual for test in failing.tests] == ["0", "", "0"]


def test_an_editable_install_is_overlaid_and_a_copy_is_refused(project, tmp_path):
    python, packages = bare_venv(tmp_path / "env")
    project.write({"src/pkg/__init__.py": STUB, "tests/test_a.py": calling("from pkg import f")})
    (packages / "links.pth").write_text(
        f"{project.root / 'src'}\n{sysconfig.get_path('purelib')}\n"
    )
    assert project.check(RIGHT, "src/pkg/__init__.py::f", python=str(python)).is_pass
    project.client.close()
    (packages / "pkg.py").write_text("def f(x): return x * 2")
    with pytest.raises(LsrError, match="editable"):
        project.check("return 0", "src/pkg/__init__.py::f", python=str(python))


@pytest.mark.skipif("LSR_TEST_OLD_PYTHON" not in os.environ, reason="CI names a conda Python 3.9")
@pytest.mark.parametrize("fork", [True, False])
def test_the_oldest_supported_interpreter(doubling, fork):
    options = {"python": os.environ["LSR_TEST_OLD_PYTHON"], "fork": fork}
    assert doubling.check(
        "import sys\nassert sys.version_info[:2] == (3, 9)\nreturn x * 2", **options
    ).is_pass
    suite = doubling.suite(**options)
    suite.warm_up()
    assert suite.is_fast == fork


@posix_only("a shell script as a stand-in")
def test_the_default_interpreter(project, tmp_path, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)
    poetry = tmp_path / "programs" / "poetry"
    poetry.parent.mkdir()
    poetry.write_text(f"#!/bin/sh\necho '{tmp_path / 'by poetry'}'")
    poetry.chmod(0o755)
    monkeypatch.setenv("PATH", str(poetry.parent), prepend=os.pathsep)
    project.write({"poetry.lock": ""})
    assert bare_venv(tmp_path / "by poetry")[0] == find_interpreter("", project.root)
    assert bare_venv(project.root / ".venv")[0] == find_interpreter("", project.root)
    for variable in ("CONDA_PREFIX", "VIRTUAL_ENV"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
        assert bare_venv(tmp_path / variable)[0] == find_interpreter("", project.root)


@pytest.mark.parametrize(
    ("files", "root"),
    [
        (["a/pyproject.toml", "a/tests/x", "a/src/p/m.py"], "a"),
        (["a/tests/x", "a/p/__init__.py", "a/p/m.py"], "a"),
        ([".git/x", "tests/x", "a/pyproject.toml", "a/m.py"], ""),
        (["a/m.py"], "a"),
    ],
)
def test_the_workspace_root(project, files, root):
    project.write(dict.fromkeys(files, ""))
    found = find_project(project.root / files[-1], Path("/elsewhere"))
    assert find_root(found) == project.root / root


def test_limits_give_clear_messages(doubling):
    slow = "import m, time\n" + "".join(f"def test_{n}(): time.sleep(0.2)\n" for n in range(50))
    doubling.write({"test_slow.py": slow})
    with pytest.raises(LsrError, match="discovery_timeout"):
        doubling.check(exclude=["test_m.py"], discovery_timeout=1)
    with pytest.raises(LsrError, match="larger than 2 MiB"):
        doubling.write({"m.py": STUB + "#" * (3 << 20)}).check()
