import pytest

TESTS = """
    import pytest
    from decimal import Decimal
    from m import f
    def test_three(): assert f(3) == 6
    def test_five(): assert f(5) == 10
    """


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return x * 2", []),
        ("return (\n    x * 2\n    if x\n    else 0\n)", []),
        ("# A guard.\nif x < 0:\n    y = 0\n    return y\nreturn x * 2", [("not-run", 3)]),
        ("return x * 2 if x else zero", [("undefined", 1)]),
        ("return {3: 6, 5: 10}[x]", [("table", 1)]),
        ("return {3: Decimal(6), 5: Decimal(10)}[x]", [("table", 1)]),
        ("match x:\n    case 3:\n        return 6\n    case 5:\n        return 10", [("table", 1)]),
    ],
)
def test_warnings_need_no_model(project, body, expected):
    result = project.write({"m.py": "def f(x): ...", "test_m.py": TESTS}).try_body(body)
    assert result["status"] == "passed" and ("arning" in result["message"]) == bool(expected)
    assert [(each["kind"], each["line"]) for each in result["warnings"]] == expected


def test_a_constant_an_unused_self_and_a_test_that_skips(project):
    test = "import pytest\nfrom m import A\ndef test(): assert A().f(1) == 0\ndef test_more():\n    if not A().f(2): pytest.skip()\n"
    project.write(
        {"m.py": "class A:\n    def f(self, x, _y=0):\n        return 0\n", "test_m.py": test}
    )
    warnings = {w["kind"]: w["message"] for w in project.cli("check", "m.py::A.f")[1]["warnings"]}
    assert set(warnings) == {"constant", "unused", "skip"} and "self and x." in warnings["unused"]


def test_a_clean_body_ranks_above_one_with_a_warning(project, model):
    model("return {3: 6, 5: 10}[x]", "return x", "return x * 2")
    events = list(project.write({"m.py": "def f(x): ...", "test_m.py": TESTS}).search())
    assert any(each.verified and each.warnings for each in events)
    assert (events[-1].program.body, events[-1].warnings) == ("return x * 2\n", ())


def test_a_rightful_table_still_passes_and_the_further_look_is_short(project, model):
    toy = model("return {3: 6, 5: 10}[x]", endless=True)
    search = project.write({"m.py": "def f(x): ...", "test_m.py": TESTS}).search()
    result = search.wait()
    assert result.status == "passed" and "table" in result.message and toy.evaluated < 700
    spent = toy.evaluated
    assert search.resume().wait().status == "passed" and toy.evaluated == spent


def test_a_late_pass(doubling, model):
    model(*(f"return x + {n}" for n in range(10, 18)), "return x * 2")
    assert [w["kind"] for w in doubling.cli("generate", "m.py::f")[1]["warnings"]] == ["late"]


def test_it_says_so_before_it_replaces_a_body_that_passes(doubling, model):
    model("return x * 2")
    search = doubling.write({"m.py": "def f(x):\n    return x + x\n"}).search()
    next(each for each in search if each.phase == "loading model")
    assert "f already passes its tests." in doubling.notices
    assert "present body already passes" in search.wait().message
