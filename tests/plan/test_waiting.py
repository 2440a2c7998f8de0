"""Which tests wait for which stubs."""

import pytest

from tests.library import ANSWERS

SHELF = "tests/test_shelf.py::"
TWO = """
    def f(x):
        raise NotImplementedError

    def g(x):
        {}
    """
TESTS = """
    from m import f, g
    def test_f(): assert f(2) == 4
    def test_both(): assert g(f(5)) == 11
    """


def test_status_follows_fixtures_and_dunders(library):
    before = library.snapshot()
    status, result = library.cli("status")
    stubs = {each["target"].partition("::")[2]: each for each in result["stubs"]}
    assert (status, set(stubs)) == (0, set(ANSWERS)) and library.snapshot() == before
    assert stubs["parse_book"]["tests"] == ["tests/test_books.py::test_parse_book"]
    assert stubs["Shelf.__len__"]["tests"] == []
    assert stubs["Shelf.__len__"]["waiting"] == {
        f"{SHELF}{name}": ["library/shelf.py::Shelf.add"]
        for name in ("test_adding_counts", "test_two_books")
    }
    assert library.cli("status", "--check")[0] == 1
    assert len(library.cli("status", "library/parsing.py")[1]["stubs"]) == 2


@pytest.mark.parametrize("stub", ["raise NotImplementedError", "pass", "...", '"""Add one."""'])
def test_a_test_that_needs_another_stub_is_set_aside_and_named(project, stub):
    project.write({"m.py": TWO.format(stub), "test_m.py": TESTS})
    result = project.try_body("return x * 2")
    assert (result["status"], result["total"]) == ("passed", 1)
    assert result["not_run"] == [{"id": "test_m.py::test_both", "reason": "It waits for g."}]
    assert project.try_body("return x * 3")["status"] == "failed"


def test_a_body_that_calls_a_stub_waits_and_ranks_above_a_wrong_one(project):
    project.write({"m.py": TWO.format("raise NotImplementedError"), "test_m.py": TESTS})
    waiting = project.check("return g(x)")
    wrong = project.check("return 0")
    assert (waiting.status, waiting.summary()) == ("failed", "waits for g")
    assert wrong.reward < waiting.reward < 1


def test_a_shared_fixture_that_met_a_stub_holds_up_each_of_its_tests(project):
    tests = """
        import pytest
        from m import f, g
        @pytest.fixture(scope="module")
        def made(): return g(1)
        def test_f(): assert f(2) == 4
        def test_a(made): assert f(made) == 4
        def test_b(made): assert f(made) == 4
        """
    project.write({"m.py": TWO.format("raise NotImplementedError"), "test_m.py": tests})
    assert [each.reason for each in project.check("return x * 2").not_run] == [
        "It waits for g."
    ] * 2


@pytest.mark.parametrize(
    "other",
    [
        "class Base:\n    def g(self): raise NotImplementedError\nclass Real(Base):\n    def g(self): return 1\ndef use(n): return (Real() if n == 10 else Base()).g()",
        "def hook():\n    '''Nothing, by default.'''\ndef use(n):\n    hook()\n    return int(n == 10)",
    ],
)
def test_a_hook_or_a_base_class_never_excuses_a_wrong_body(project, other):
    tests = """
        from m import f, use
        def test_use(): assert use(10) == 1
        def test_f(): assert f(2) == 4
        def test_both(): assert use(f(5)) == 1
        """
    project.write({"m.py": f"def f(x):\n    pass\n{other}\n", "test_m.py": tests})
    assert project.tells_apart()


def test_when_each_test_waits_no_token_is_spent(library, model):
    toy = model("return 1")
    status, result = library.cli("generate", "library/shelf.py::Shelf.total_pages")
    assert status == 2 and "waits for Shelf.add" in result["message"] and not toy.evaluated


@pytest.mark.parametrize(
    ("mark", "counts"),
    [
        ("", False),
        ("reason='not written yet'", True),
        ("raises=NotImplementedError", True),
        ("reason='rounds badly on some systems'", False),
    ],
)
def test_xfail_counts_if_it_is_for_the_unwritten_function(doubling, mark, counts):
    test = f"import pytest\nfrom m import f\n@pytest.mark.xfail({mark})\ndef test_x(): assert f(3) == 6\n"
    doubling.write({"test_x.py": test})
    cheat = doubling.check("return 0 if x == 3 else x * 2")
    assert (cheat.is_pass, len(cheat.not_run)) == (not counts, not counts)
    assert ("Remove the xfail mark" in doubling.check("return x * 2").qualifications()) == counts


def test_a_mark_without_a_reason_counts_if_there_is_no_other_test(doubling):
    test = "import pytest\nfrom m import f\n@pytest.mark.xfail\ndef test_x(): assert f(3) == 6\n"
    assert doubling.write({"test_m.py": test}).tells_apart()


def test_a_stub_that_only_does_nothing_excuses_no_failure(project):
    tests = (
        "import m\ndef test_f(): assert m.f(2) == 4\ndef test_both(): m.g(1); assert m.f(5) == 10"
    )
    project.write({"m.py": TWO.format('"""Log it."""'), "test_m.py": tests})
    assert [project.check(f"return x {op} 2").status for op in "+*"] == ["unconfirmed", "passed"]


@pytest.mark.parametrize(
    "example",
    [">>> np.array(f(1))\n    2", ">>> open('gone')\n    >>> f(1)\n    2", ">>> f(1)", ">>>f(1)"],
)
def test_an_example_that_cannot_run_is_set_aside(doubling, model, example):
    model("return x * 2")
    doubling.write({"m.py": f'def f(x):\n    """Twice.\n\n    {example}\n    """\n'})
    status, result = doubling.cli("generate", "m.py::f")
    assert status == 0 and "cannot run as written" in result["not_run"][0]["reason"]
