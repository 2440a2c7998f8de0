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


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("return x * 2 if x else zero", "undefined"),
        ("return {3: Decimal(6), 5: Decimal(10)}[x]", "table"),
    ],
)
def test_the_users_own_body_is_only_warned_of(project, body, kind):
    project.write({"m.py": f"from decimal import Decimal\ndef f(x): {body}", "test_m.py": TESTS})
    status, result = project.cli("check", "m.py::f")
    assert (status, [each["kind"] for each in result["warnings"]]) == (0, [kind])


def test_a_body_that_uses_its_parameters_ranks_above_one_that_does_not(project, model):
    model("return x * 2", "return x", "return x * by")
    events = list(project.write({"m.py": "def f(x, by=2): ...", "test_m.py": TESTS}).search())
    assert any(each.verified and each.warnings for each in events)
    assert (events[-1].program.body, events[-1].warnings) == ("return x * by\n", ())


def test_the_further_look_is_short_and_made_once(project, model):
    toy = model("return x * 2", endless=True)
    search = project.write({"m.py": "def f(x, by=2): ...", "test_m.py": TESTS}).search()
    result = search.wait()
    assert result.status == "passed" and "never uses by" in result.message and toy.evaluated < 200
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
