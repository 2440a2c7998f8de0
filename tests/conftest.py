import compileall
import contextlib
import json
import os
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

import lsr
import lsr_sandbox
from lsr.cli.main import main
from lsr.core.cancel import NEVER
from lsr.model.store import files as store
from lsr.session.target import basis_of, function_of
from tests import toy
from tests.clock import SetClock

settings.register_profile(
    "seeded", derandomize=True, max_examples=150, deadline=None, database=None
)
settings.load_profile("seeded")

# As an install would. The sandbox writes no bytecode, and starts thousands of times.
compileall.compile_dir(Path(lsr_sandbox.__file__).parent, quiet=1)

# Looked up now, before the tests move LSR_HOME.
_REAL_MODEL = store.stored("smollm2-360m")
# A test that starts a process in another way carries the mark `slow` itself.
_SLOW_FIXTURES = {"project", "real_model", "connect"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def real_model():
    assert _REAL_MODEL, "Run `make test`, or `lsr model pull smollm2-360m` first."
    return _REAL_MODEL


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("lsr-home")
    monkeypatch.setenv("LSR_HOME", str(home))
    monkeypatch.setenv("LSR_DEBUG", "1")
    # Loading this environment's plugins would be most of each sandboxed run.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return home


class Project:
    """A scratch workspace. Its function under test is `f` in `m.py`, unless a test says otherwise."""

    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys
        self.notices = []
        self.client = lsr.Client(self.notices.append)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(
                text if isinstance(text, bytes) else textwrap.dedent(text).encode()
            )
        return self

    def target(self, name="m.py::f", tests=(), exclude=(), **chosen):
        path, _, name = name.partition("::")
        locator = int(name) if name.isdigit() else name
        chosen = lsr.Settings(**{"python": sys.executable, **chosen})
        return lsr.Target(
            self.root / path, locator, self.root, chosen, tuple(tests), tuple(exclude)
        )

    def edit(self, buffers):
        self.client.set_buffers({self.root / name: text for name, text in buffers.items()})

    def check(self, body=None, target="m.py::f", **options):
        return self.client.check(
            self.target(target, **options), body and textwrap.dedent(body)
        ).verdict

    def suite(self, name="m.py::f", **options):
        target = self.target(name, **options)
        suites = self.client._resources.check_suites
        return suites.prepare(basis_of(target, {}), function_of(target, {}), NEVER).suite

    def search(self, name="m.py::f", mode="generate", **options):
        return self.client.generate(self.target(name, **options), mode=mode)

    def cli(self, *words):
        """The exit status and the JSON object."""
        with contextlib.chdir(self.root):
            python = [] if "--python" in words else ["--python", sys.executable]
            status = main([*map(str, words), *python, "--json"])
        return status, json.loads(self._capsys.readouterr().out)

    def try_body(self, body, *words, target="m.py::f"):
        """`lsr check --body`, which finds the workspace's root by itself."""
        (self.root.parent / "body.txt").write_text(body)
        return self.cli("check", target, "--body", self.root.parent / "body.txt", *words)[1]

    def tells_apart(self, right="return x * 2", wrong="return x + 2", **options):
        """Whether the right body has a clean pass and the wrong one fails, with no file changed."""
        before = self.snapshot()
        good, bad = (self.try_body(body, **options) for body in (right, wrong))
        assert (good["status"], good["not_run"]) == ("passed", []), good
        assert bad["status"] == "failed", bad
        return self.snapshot() == before

    def snapshot(self):
        return {
            Path(folder, name): (
                Path(folder, name).lstat().st_mode,
                name in files and Path(folder, name).read_bytes(),
            )
            for folder, folders, files in os.walk(self.root)
            for name in folders + files
        }


@pytest.fixture
def project(tmp_path, capsys):
    root = tmp_path.resolve() / "my project"
    root.mkdir()
    made = Project(root, capsys)
    yield made
    made.client.close()


@pytest.fixture
def clock(project):
    """The project's budgets and pauses then pass only when the test moves this clock."""
    project.client._resources.clock = SetClock()
    return project.client._resources.clock


@pytest.fixture
def model(monkeypatch):
    """Makes a toy model that knows these bodies, and has the product use it."""
    return lambda *bodies, **options: toy.use(toy.ToyModel(bodies, **options), monkeypatch.setattr)


@pytest.fixture
def doubling(project):
    return project.write(
        {
            "m.py": 'def f(x):\n    """Return twice x."""\n    raise NotImplementedError\n',
            "test_m.py": """
                from m import f

                def test_two():
                    assert f(2) == 4

                def test_five():
                    assert f(5) == 10
                """,
        }
    )
