"""Frameworks, layouts and habits of real projects. `x + 2` is wrong, but right for 2."""

import pytest

from lsr.judge.judge import TestJudge
from tests.judge.support import RIGHT, STUB, assert_passes, assert_tells_apart, checked

TWO, THREE = (f"from m import f\ndef test_it(): assert f({x}) == {2 * x}\n" for x in (2, 3))
DJANGO = {
    "manage.py": """
        import os, sys
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
        from django.core.management import execute_from_command_line
        execute_from_command_line(sys.argv)
        """,
    "settings.py": """
        SECRET_KEY, INSTALLED_APPS, ROOT_URLCONF = "x", ["shop"], "urls"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
        """,
    "urls.py": """
        from django.http import HttpResponse
        from django.urls import path
        from shop.models import Item
        urlpatterns = [path("", lambda _: HttpResponse(Item.objects.get().f()))]
        """,
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models
        class Item(models.Model):
            x = models.IntegerField()
            def f(self): ...
        """,
    "shop/tests.py": """
        from django.test import TestCase
        from .models import Item
        class Pages(TestCase):
            @classmethod
            def setUpTestData(cls): Item.objects.create(x=3)
            def test_count(self): self.assertEqual(Item.objects.count(), 1)
            def test_page(self): self.assertEqual(self.client.get("/").content, b"6")
            def test_unit(self): self.assertEqual(Item(x=2).f(), 4)
        """,
}
PYTEST_DJANGO = "[pytest]\naddopts = -p pytest_django.plugin\nDJANGO_SETTINGS_MODULE = settings\npython_files = tests.py"
DJANGO_COMMANDS = {"manage.py": {}, "pytest": {"pytest.ini": PYTEST_DJANGO}}


def write_django(project, command, folder):
    """Gives the target."""
    files = DJANGO | DJANGO_COMMANDS[command]
    project.write({folder + name: text for name, text in files.items()})
    if folder:
        project.write({".git/HEAD": "", "tests/test_site.py": "def test_it(): pass"})
    return f"{folder}shop/models.py::f"


@pytest.mark.parametrize(("command", "folder"), [("manage.py", "backend/"), ("pytest", "")])
def test_a_check_in_a_django_project(project, command, folder):
    target = write_django(project, command, folder)
    assert_passes(project, "return self.x * 2", target=target, count=2)


@pytest.mark.parametrize(("command", "folder"), [("manage.py", ""), ("pytest", "backend/")])
def test_a_search_in_a_django_project(project, model, command, folder):
    target = write_django(project, command, folder)
    model("return self.x + 2", "return self.x * 2")
    _, answer = project.cli("generate", target)
    assert (answer["status"], answer["body"]) == ("passed", "return self.x * 2\n")


def test_a_django_test_file_that_does_not_load_is_reported(project):
    project.write(DJANGO | {"shop/test_more.py": "import absent_package, django"})
    (left,) = project.check("return self.x * 2", "shop/models.py::f").not_run
    assert left.id == "shop/test_more.py" and "absent_package" in left.reason


WEB = {
    "fastapi": (
        "import fastapi\napp = fastapi.FastAPI()\n@app.get('/{x}')\ndef f(x: int): ...",
        "from fastapi.testclient import TestClient\n@pytest.fixture(scope='session')\n"
        "def get():\n    with TestClient(app) as client: yield lambda x: client.get(f'/{x}').json()",
    ),
    "flask": (
        "import flask\napp = flask.Flask('m')\n@app.get('/<int:x>')\ndef f(x): ...",
        "client = app.test_client()\n@pytest.fixture\ndef get(): return lambda x: client.get(f'/{x}').json",
    ),
}


@pytest.mark.parametrize("framework", WEB)
def test_a_web_client_that_tests_share(project, framework):
    module, fixture = WEB[framework]
    tests = "".join(f"def test_{x}(get): assert get({x}) == [{2 * x}]\n" for x in (2, 3))
    conftest = f"import pytest\nfrom m import app\n{fixture}"
    project.write({"m.py": module, "conftest.py": conftest, "test_web.py": tests})
    assert_tells_apart(project, "return [x * 2]", "return [x + 2]")


FIXTURE = "import pytest\n@pytest.fixture\ndef three(): return 3"
USES_FIXTURE = "from m import f\ndef test_it(three): assert f(three) == 6"
LAYOUTS = {
    "monorepo, tested from a sibling": {
        "packages/a/m.py": STUB,
        "packages/a/pyproject.toml": "",
        "packages/a/tests/test_a.py": TWO,
        "packages/b/tests/test_b.py": USES_FIXTURE,
        "conftest.py": FIXTURE,
        "pytest.ini": "[pytest]\ntestpaths = packages/*/tests\npythonpath = packages/a",
    },
    "package outside the top's testpaths": {
        "a/m.py": STUB,
        "a/pyproject.toml": "",
        "a/tests/test_a.py": USES_FIXTURE,
        "conftest.py": FIXTURE,
        "tests/test_top.py": "",
        "pytest.ini": "[pytest]\ntestpaths = tests",
    },
    "pytest.toml in a subfolder": {
        "backend/m.py": STUB,
        "backend/pytest.toml": "[pytest]",
        "backend/x.txt": "3",
        "backend/qa/test_a.py": THREE.replace("(3)", "(int(open('x.txt').read()))"),
        "pyproject.toml": "",
        "tests/test_top.py": "",
    },
    "configuration among the tests": {
        "m.py": STUB,
        "tests/pytest.ini": "[pytest]\npython_functions = check_*",
        "tests/test_a.py": THREE.replace("test_", "check_"),
    },
    "stale testpaths": {
        "m.py": STUB,
        "tox.ini": "[pytest]\ntestpaths = gone",
        "qa/test_a.py": THREE,
    },
    "a file in testpaths": {
        "m.py": STUB,
        "tox.ini": "[pytest]\ntestpaths = checks.py test_a.py",
        "test_a.py": TWO,
        "checks.py": THREE,
    },
    "ignored by a conftest": {
        "m.py": STUB,
        "conftest.py": "collect_ignore = ['test_old.py']",
        "test_old.py": TWO.replace("4", "5"),
        "test_a.py": THREE,
    },
    "brackets in a test's path": {"m.py": STUB, "test_a.py": TWO, "app/[id]/test_b.py": THREE},
    "brackets in the root": {"[a]/m.py": STUB, "[a]/pytest.ini": "", "[a]/test_a.py": THREE},
    "unittest's file name": {"m.py": STUB, "test_a.py": TWO, "tests.py": THREE},
}
WITH_TWO_TESTS = (
    "monorepo, tested from a sibling",
    "a file in testpaths",
    "brackets in a test's path",
    "unittest's file name",
)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_test_of_a_layout_runs_and_counts(project, layout):
    project.write({".git/HEAD": "", **LAYOUTS[layout]})
    module = next(iter(LAYOUTS[layout]))
    count = 2 if layout in WITH_TWO_TESTS else 1
    assert_passes(project, target=f"{module}::f", count=count)


def test_another_packages_tests_that_cannot_import_this_one_give_no_verdict(project):
    project.write({".git/HEAD": "", "a/pytest.ini": "", "a/m.py": STUB, "a/test_a.py": TWO})
    answer = project.write({"b/test_b.py": THREE}).try_body("return x + 2", target="a/m.py::f")
    assert (answer["status"], answer["not_run"][0]["id"]) == ("unconfirmed", "../b/test_b.py")


@pytest.mark.parametrize(("name", "status"), [("text", "passed"), ("pkg.text", "unconfirmed")])
def test_a_mere_word_does_not_draw_in_another_packages_tests(project, name, status):
    project.write({".git/HEAD": "", "a/pytest.ini": "", "a/pkg/__init__.py": ""})
    project.write({"a/pkg/text.py": STUB, "a/test_a.py": TWO.replace("from m", "from pkg.text")})
    project.write({"b/test_b.py": f"import absent\nNAME = {name!r}\n"})
    assert project.try_body("return x * 2", target="a/pkg/text.py::f")["status"] == status


def test_a_pass_names_a_hidden_variable_that_may_have_switched_a_check_off(doubling, monkeypatch):
    monkeypatch.setenv("MY_FULL", "1")
    doubling.write({"test_z.py": "import os\ndef test_it(): assert not os.getenv('MY_FULL')"})
    assert "without MY_FULL" in doubling.try_body("return x * 2")["message"]


def test_chosen_tests_with_brackets_in_their_path(project):
    project.write({"m.py": STUB, "test_a.py": TWO.replace("4", "5"), "[id]/test_b.py": THREE})
    for given in ("[id]", "[id]/test_b.py", "[id]/test_b.py::test_it"):
        assert checked(project, RIGHT, tests=[given]).message == "f passes 1 test."


def test_a_package_of_a_monorepo_keeps_its_own_settings(project):
    project.write(LAYOUTS["monorepo, tested from a sibling"])
    project.write({"packages/a/pyproject.toml": "[tool.lsr]\ntest_timeout = 1.25"})
    answer = project.try_body("while True: pass", target="packages/a/m.py::f")
    assert answer["tests"][0]["message"] == "Still running after 1.25 s."


@pytest.mark.parametrize("place", ["qa/suite", "../elsewhere"])
def test_linked_testpaths(project, place):
    project.write(
        {"m.py": STUB, "pytest.ini": "[pytest]\ntestpaths = tests", f"{place}/test_a.py": THREE}
    )
    (project.root / "tests").symlink_to(place)
    assert_passes(project, count=1)


def test_a_linked_module_is_not_a_second_stub(doubling):
    (doubling.root / "alias.py").symlink_to("m.py")
    doubling.write({"test_m.py": THREE.replace("from m", "from alias")})
    assert doubling.suite().relevant.blockers == []


@pytest.mark.parametrize(
    "reading",
    [
        "K = int(os.getenv('MY_RATE'))",
        "K = int(os.environ.get('MY_RATE', 0))",
        "K = int(dict(os.environ).get('MY_RATE', 0))",
        "K = int(subprocess.getoutput('echo $MY_RATE') or 0)",
        "from pydantic_settings import BaseSettings\nclass S(BaseSettings, env_prefix='my_'):\n    rate: int\nK = S().rate",
    ],
)
def test_a_hidden_variable_is_named_however_it_is_read(project, monkeypatch, reading):
    monkeypatch.setenv("MY_RATE", "2")
    monkeypatch.setenv("MY_SECRET", "2")
    project.write({"m.py": f"import os, subprocess\n{reading}\n{STUB}", "test_m.py": THREE})
    message = project.try_body("return x * K")["message"]
    assert "asked for MY_RATE, which" in message and "allow_env" in message


def test_the_advice_for_a_hidden_variable_leads_to_a_pass(project, monkeypatch):
    monkeypatch.setenv("MY_RATE", "2")
    reading = "K = int(os.environ['MY_RATE'])\nassert subprocess.getoutput('echo $MY_RATE') == '2'"
    project.write({"m.py": f"import os, subprocess\n{reading}\n{STUB}", "test_m.py": THREE})
    assert project.try_body("return x * K", "--allow-env", "MY_RATE")["status"] == "passed"


def test_the_advice_for_a_variable_of_the_env_file_leads_to_a_pass(project):
    source = f"import os\nK = int(os.environ['MY_RATE'])\n{STUB}"
    project.write({"m.py": source, "test_m.py": THREE, ".env": "MY_RATE=2\n"})

    def tried(*flags):
        return project.try_body("return x * K", "--allow-env", "MY_RATE", *flags)

    assert "`env_file`" in tried()["message"]
    assert tried("--env-file", project.root / ".env")["status"] == "passed"
    assert "There is no file" in tried("--env-file", project.root / ".evn")["message"]


def test_a_suite_that_writes_beside_itself(doubling):
    project = doubling
    if "throw-away" not in project.suite().runner.worker.hello["layers"]:
        pytest.skip("This system offers no throw-away layer.")
    test = """
        import logging, sqlite3
        from m import f
        logging.basicConfig(filename="test.log", force=True)
        db = sqlite3.connect("./test.db")
        db.execute("create table t (y)")
        def test_it():
            with db: db.execute("insert into t values (?)", [f(3)])
            assert db.execute("select y from t").fetchall() == [(6,)]
        """
    project.write({"m.py": STUB, "test_m.py": test, "test.log": "old", "out/file": ""})
    assert "allow_write" in project.try_body("return x * 2", "--allow-write", "out")["message"]
    assert_tells_apart(project)
    judge = TestJudge(project.suite(), independent=False)
    shares = [judge.judge(f"return x * {n}").verdict.share for n in (1, 1.5, 2, 3, 2.0)]
    assert shares == [0, 0, 1, 0, 1]
