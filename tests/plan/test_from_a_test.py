"""Making a test pass: a function that is missing, a stub, or a bug."""

import ast

import pytest

from lsr.plan.stubbing import header_for, with_stub
from lsr.source.function import Module
from tests.library import ANSWERS, is_green


@pytest.mark.parametrize(
    ("calls", "parameters"),
    [
        ("f('a', 2, [1])", "text, number, items"),
        ("f(order, Path('x')); f(order)", "order, path=None"),
        ("f(1, 2, strict=True); f(1, 2)", "number, number2, strict=None"),
        ("f(1, 2); f(1, step=3)", "number, step"),
        ("f(1, [2], key=2); f(1, key=2)", "number, items=None, *, key"),
        ("f(*rows, **more)", "*args, **kwargs"),
    ],
)
def test_parameters_fit_every_call(calls, parameters):
    nodes = [statement.value for statement in ast.parse(calls).body]
    header = header_for("f", nodes, "", is_async=False)
    exec(f"{header} pass\n{calls}", {"order": 1, "Path": str, "rows": [1], "more": {"a": 1}})
    assert header == f"def f({parameters}):"


@pytest.mark.parametrize(
    ("before", "owner", "after"),
    [
        ("", "", "def f():\n    raise NotImplementedError\n"),
        ("X = 1\r\n", "", "X = 1\r\n\r\n\r\ndef f():\r\n    raise NotImplementedError\r\n"),
        (
            "X = 1\nif __name__ == '__main__':\n    f()\n",
            "",
            "X = 1\n\n\ndef f():\n    raise NotImplementedError\nif __name__ == '__main__':\n    f()\n",
        ),
        (
            "class A:\n\tx = 1\nY = 2\n",
            "A",
            "class A:\n\tx = 1\n\n\tdef f():\n\t\traise NotImplementedError\nY = 2\n",
        ),
        (
            "class A: pass\n",
            "A",
            "class A:\n    pass\n\n    def f():\n        raise NotImplementedError\n",
        ),
    ],
)
def test_where_a_stub_goes(before, owner, after):
    assert with_stub(Module(before, ""), owner, "def f():") == after


@pytest.mark.parametrize(
    "test",
    [
        "from m import twice\ndef test_it(): assert twice(4) == 8",
        "import m as mod\ndef test_it(): assert mod.twice(4) == 8",
        "def test_it(): assert twice(4) == 8",
        "from m import Box\ndef test_it():\n    box = Box()\n    assert box.twice(4) == 8",
    ],
)
def test_a_missing_function_is_created_and_written(project, model, test):
    model("return number * 2")
    project.write({"m.py": "class Box:\n    size = 1\n", "test_m.py": test + "\n"})
    status, result = project.cli("generate", "test_m.py::test_it", "--write")
    assert status == 0 and is_green(project.root), result


def test_a_new_stub_stays_even_if_no_body_passes(project, model):
    model("return 0")
    project.write({"m.py": "", "test_m.py": "from m import f\ndef test_it(): assert f(4) == 8\n"})
    status, result = project.cli("generate", "test_m.py:1", "--create", "--write")
    assert status == 1 and "New, as a stub: f" in result["message"]
    assert (project.root / "m.py").read_text() == "def f(number):\n    raise NotImplementedError\n"


def test_only_the_stubs_that_the_test_needs_are_written(library, model):
    model(answers=ANSWERS)
    status, result = library.cli("generate", "tests/test_books.py::test_parse_books")
    names = {each["target"].partition("::")[2] for each in result["functions"]}
    assert (status, names) == (0, {"parse_books", "parse_book"})


def test_the_faulty_function_is_found_and_fixed(project, model):
    model(answers={"tax": ["return net * 2"]})
    code = "def net(x):\n    return x\n\ndef tax(net):\n    return net * 3\n\ndef total(x, taxed):\n    return tax(net(x)) if taxed else net(x)\n"
    tests = "from m import total\ndef test_plain(): assert total(2, False) == 2\ndef test_taxed(): assert total(2, True) == 4\n"
    project.write({"m.py": code, "test_m.py": tests})
    status, result = project.cli("generate", "test_m.py::test_taxed", "--write")
    assert (status, [each["target"] for each in result["functions"]]) == (0, ["m.py::tax"])
    assert (project.root / "m.py").read_text() == code.replace("* 3", "* 2")
    assert "already passes" in project.cli("generate", "test_m.py::test_taxed")[1]["message"]


def test_a_test_of_a_missing_module_says_so(project, model):
    model("return 1")
    project.write({"m.py": "", "test_m.py": "from gone import f\ndef test_it(): assert f()\n"})
    status, result = project.cli("generate", "test_m.py::test_it")
    assert status == 2 and "No module named 'gone'" in result["message"]


@pytest.mark.parametrize(
    ("test", "made"),
    [
        ("from shop.report import twice\ndef test_it(): assert twice(4) == 8", "shop/report.py"),
        ("from shop import report\ndef test_it(): assert report.twice(4) == 8", "shop/report.py"),
        ("from report import twice\ndef test_it(): assert twice(4) == 8", "report.py"),
    ],
)
def test_a_missing_module_is_made_only_with_the_write(project, model, test, made):
    model("return number * 2")
    before = project.write({"shop/__init__.py": "", "test_report.py": test}).snapshot()
    assert project.cli("generate", "test_report.py")[0] == 0 and project.snapshot() == before
    assert project.cli("generate", "test_report.py", "--write")[0] == 0 and is_green(project.root)
    assert (project.root / made).read_text() == "def twice(number):\n    return number * 2\n"


def test_an_installed_module_is_never_hidden_by_a_new_one(project, model):
    model("return 1")
    test = "from psutil import cpu_count\ndef test_it(): assert cpu_count()\n"
    before = project.write({"m.py": "", "test_psutil.py": test}).snapshot()
    assert project.cli("generate", "test_psutil.py", "--write")[0] == 0
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("globals()['twice'] = abs", "from m import twice\ndef test(): assert twice(1)"),
        ("X = 1", "import m, pytest\ndef test():\n    with pytest.raises(AttributeError): m.old()"),
        ("class C: pass\nC.f = abs", "from m import C\ndef test(): assert C().f(1)"),
    ],
)
def test_nothing_is_created_for_a_green_test(project, model, code, test):
    model("return 1")
    before = project.write({"m.py": code, "test_m.py": test}).snapshot()
    assert project.cli("generate", "test_m.py", "--write")[0] == 0 and project.snapshot() == before


def test_each_named_test_must_pass_in_the_end(project, model):
    model(answers={"f": ["return x * 2"], "g": ["return x + 1"]})
    code = "def f(x):\n    return x * 3\ndef g(x):\n    return x + 2\n"
    tests = "from m import f, g\ndef test_1(): assert f(2) == 4 and g(1)\ndef test_2(): assert g(1) == 2\n"
    project.write({"m.py": code, "tests/test_m.py": tests, "tests/test_b.py": "import nosuchlib"})
    status, result = project.cli("generate", "tests", "--write")
    assert status == 1 and [each["id"] for each in result["not_run"]] == ["tests/test_b.py"]
    (project.root / "tests/test_b.py").unlink()
    assert project.cli("generate", "tests", "--write")[0] == 0 and is_green(project.root)


def test_a_stub_that_is_called_at_import(project, model):
    model("return number * 2")
    project.write({"m.py": "X = make(2)\n", "test_m.py": "import m\ndef test(): assert m.X == 4\n"})
    assert project.cli("generate", "m.py:1", "--create", "--write")[0] == 0 and is_green(
        project.root
    )
    project.write({"m.py": "def make(number):\n    raise NotImplementedError\nX = make(2)\n"})
    assert project.cli("status", "--check")[0] == 1
    assert project.cli("generate", "test_m.py", "--write")[0] == 0 and is_green(project.root)
