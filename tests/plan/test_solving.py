"""Several stubs, with the toy model."""

import subprocess

import pytest

from lsr import LsrError
from tests.judge.support import bare_venv
from tests.library import ANSWERS, is_green

STUBS = "def f(x):\n    raise NotImplementedError\n\n\ndef g(x):\n    raise NotImplementedError\n"


def statuses(result):
    return {each["target"].partition("::")[2]: each["status"] for each in result["functions"]}


def pair(project, *asserts):
    tests = "".join(f"def test_{n}(): assert {each}\n" for n, each in enumerate(asserts))
    return project.write({"m.py": STUBS, "test_m.py": f"from m import f, g\n{tests}"})


def test_a_red_package_goes_green(library, model):
    model(answers=ANSWERS)
    status, result = library.cli("generate", ".", "--write")
    assert status == 0 and result["written"] and is_green(library.root)
    assert statuses(result) == dict.fromkeys(ANSWERS, "passed") and not result["not_run"]
    assert result["tokens"] == sum(each["tokens"] for each in result["functions"]) > 0
    assert library.cli("status", "--check")[1]["stubs"] == []


def test_a_stub_that_fails_stops_only_what_needs_it(library, model):
    model(answers={**ANSWERS, "Shelf.add": ["raise KeyError(book)"], "Book.is_long": ["return 1"]})
    status, result = library.cli("generate", "library", "--write")
    passed = {name for name, each in statuses(result).items() if each == "passed"}
    assert (status, passed) == (1, {"parse_book", "parse_books"})
    assert "cannot be tested without Shelf.add" in result["functions"][-1]["message"]
    assert (library.root / "library/shelf.py").read_text().count("NotImplementedError") == 4


@pytest.mark.parametrize(
    ("target", "count"), [("library/shelf.py::Shelf", 4), ("library/parsing.py", 2)]
)
def test_a_class_or_a_file_and_nothing_is_saved_unasked(library, model, target, count):
    model(answers=ANSWERS)
    before = library.snapshot()
    status, result = library.cli("generate", target)
    assert (status, len(result["functions"]), result["written"]) == (0, count, False)
    assert library.snapshot() == before


def test_a_later_test_sends_it_back_to_an_earlier_body(project, model):
    model(answers={"f": ["return x + 2", "return x * 2"], "g": ["return x + 1"]})
    pair(project, "f(2) == 4", "g(f(5)) == 11")
    assert project.cli("generate", "m.py", "--write")[0] == 0 and is_green(project.root)


def test_stubs_that_share_each_test_are_searched_together(project, model):
    model(answers={"f": ["return x + 2", "return x * 2"], "g": ["return x + 1"]})
    pair(project, "g(f(2)) == 5", "g(f(5)) == 11")
    assert project.cli("generate", "m.py", "--write")[0] == 0 and is_green(project.root)


def test_a_helper_without_tests_is_judged_by_its_caller(project, model):
    model(answers={"f": ["return g(x) + 1"], "g": ["return x", "return x * 2"]})
    pair(project, "f(2) == 5")
    assert project.cli("generate", "m.py", "--write")[0] == 0 and is_green(project.root)


def test_a_body_that_never_met_a_verdict_is_not_written(project, model):
    model(answers={"f": ["return x * 2"], "g": ["return x"]})
    before = pair(project, "g(f(2)) == 5").snapshot()
    status, result = project.cli("generate", "m.py", "--write")
    assert (status, set(statuses(result).values())) == (1, {"failed"})
    assert project.snapshot() == before


def test_an_edit_meanwhile_is_kept_and_one_afterwards_is_refused(project, model):
    model(answers={"f": ["return x * 2"], "g": ["return x + 1"]})
    path = pair(project, "f(2) == 4", "g(1) == 2").root / "m.py"
    plan = project.client.plan([project.target("m.py")])
    for event in plan:
        if event.name == "g" and "mine" not in path.read_text():
            path.write_text("# mine\n" + STUBS)
    assert plan.wait().status == "passed" and plan.texts()[path][1].startswith("# mine")
    (project.root / "test_more.py").write_text("from m import f\ndef test(): assert f(1) == 0\n")
    with pytest.raises(LsrError, match="changed"):
        plan.write()


def test_a_cancel_keeps_what_has_passed(project, model):
    model(answers={"f": ["return x * 2"], "g": ["return 0"]}, endless=True)
    pair(project, "f(2) == 4", "g(1) == 2")
    plan = project.client.plan([project.target("m.py")])
    for event in plan:
        if event.name == "g":
            plan.cancel()
    assert plan.wait().status == "cancelled" and "x * 2" in plan.diff()


def test_one_read_only_file_stops_every_write(library, model):
    model(answers=ANSWERS)
    (library.root / "library/parsing.py").chmod(0o444)
    before = library.snapshot()
    status, result = library.cli("generate", "library/books.py", "library/parsing.py", "--write")
    assert status == 2 and "read-only" in result["message"] and library.snapshot() == before


@pytest.mark.parametrize("tool", ["git apply", "patch -p0 --binary"])
@pytest.mark.parametrize("head", [b"\xef\xbb\xbf", b"# coding: latin-1\r\n'caf\xe9'\r\n"])
def test_the_diff_applies_to_files_as_they_are_saved(project, model, monkeypatch, tool, head):
    model(answers={"f": ["return math.floor(x)"], "g": ["return x"]})
    source = head + STUBS.strip().replace("\n", "\r\n").encode()
    tests = "from m import f, g\ndef test_f(): assert f(2.5) == 2\ndef test_g(): assert g(1) == 1\n"
    project.write({"a b/m.py": source, "a b/test_m.py": tests})
    monkeypatch.chdir(project.root)
    plan = project.client.plan([project.target("a b/m.py")])
    assert plan.wait().status == "passed"
    subprocess.run(tool.split(), input=plan.patch(), check=True)
    assert is_green(project.root) and (project.root / "a b/m.py").read_bytes().startswith(head)


@pytest.mark.parametrize("target", ["m.py::f", "m.py"])
def test_a_function_that_is_meant_to_do_nothing_hides_no_failure(project, model, target):
    model(answers={"f": ["return 2", "return x + 1"], "log": ["print(x)"]})
    code = "def log(x):\n    pass\ndef f(x):\n    raise NotImplementedError\n"
    tests = "from m import *\ndef test_1(): assert f(1) == 2\ndef test_2():\n    log(5)\n    assert f(5) == 6\n"
    project.write({"m.py": code, "test_m.py": tests})
    assert project.cli("generate", target, "--write")[0] == 0 and is_green(project.root)
    assert (project.root / "m.py").read_text().startswith("def log(x):\n    pass\n")


def test_a_plan_that_a_search_has_cancelled_leaves_that_search_alone(project, model):
    model(answers={"f": ["return x * 2"], "g": ["return x + 1"]})
    pair(project, "f(2) == 4", "g(5) == 6")
    plan = project.client.plan([project.target("m.py")])
    next(event for event in plan if event.solved)
    search = project.search("m.py::g")
    next(iter(search))
    assert plan.wait().status == "cancelled"
    assert search.wait().status == "passed"


def test_an_interpreter_without_pytest_is_named_as_the_cause(project, model, tmp_path):
    model(answers={"f": ["return x * 2"]})
    python, _ = bare_venv(tmp_path / "env")
    test = "import pytest\nfrom m import f\ndef test_it(): assert f(2) == 4\n"
    project.write({"m.py": STUBS, "test_m.py": test})
    _, result = project.cli("generate", "m.py", "--python", python)
    assert result["status"] == "error" and "another interpreter with --python" in result["message"]
    assert "has no pytest" in result["message"] and "new function" not in result["message"]
