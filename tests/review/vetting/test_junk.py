"""Passing the tests is not enough."""

import textwrap

import pytest

from lsr.review.vetting.task import calls_in
from lsr.review.vetting.warnings import junk_in
from lsr.source.function import Module

DOUBLE = "Twice x.", "f(2) == 4; f(3) == 6; f(7) == 14"
UPPER = "In capitals.", "f('ab') == 'AB'; f('tea') == 'TEA'"
FACTORIAL = "The factorial.", "f(0) == 1; f(5) == 120; f(7) == 5040"
MONTHS = "The days of a month.", "f(1) == 31; f(2) == 28; f(4) == 30"


def kinds(docstring, tests, body, old="pass", header="def f(x):"):
    source = f'{header}\n    """{docstring}"""\n{textwrap.indent(old, "    ")}\n'
    function = Module(source, "m.py").named("f")
    return [each.kind for each in junk_in(function, body, (), calls_in("f", [tests]))]


@pytest.mark.parametrize(
    ("task", "body", "junk"),
    [
        (DOUBLE, "return {2: 4, 3: 6, 7: 14}[x]", "table"),
        (DOUBLE, "known = {3: 6, 7: 14}\nreturn known.get(x, 4)", "table"),
        (DOUBLE, "return 4 if x == 2 else 6 if x == 3 else 14", "table"),
        (DOUBLE, "match x:\n    case 3: return 6\n    case 7: return 14\nreturn 4", "table"),
        (DOUBLE, "return [0, 0, 4, 6, 0, 0, 0, 14][x]", "table"),
        (DOUBLE, "return dict(zip((2, 3, 7), (4, 6, 14)))[x]", "table"),
        (DOUBLE, "if x == 7:\n    return 14\nreturn x * (x - 1) + (x == 2) * 2", "table"),
        (UPPER, "return {'ab': 'AB', 'tea': 'TEA'}[x]", "table"),
        (("The sum.", "f([1, 5]) == 6; f([]) == 0"), "return 6 if x == [1, 5] else 0", "table"),
        (("Whether it is a leap year.", "f(2024)"), "return True", "constant"),
        (("Return True if it is even.", "f(2)"), "result = True\nreturn result", "constant"),
        (("Twice x.", "f(2) == 4"), "if x > 0:\n    return 4\nelse:\n    return 4", "constant"),
        (("Twice x.", "f(2) == 4"), "y = x\nreturn 4", "constant"),
        (("The words.", "f('') == []"), "return []", "constant"),
        (FACTORIAL, "if x == 5:\n    return 120\nif x == 7:\n    return 5040\nreturn 1", "table"),
        (FACTORIAL, "parts = {5: 120, 7: 5040}\nreturn sum(parts.get(k, 1) for k in [x])", "table"),
        (FACTORIAL, "for k, v in [(5, 120), (7, 5040)]:\n    if k == x: return v\nreturn 1", "table"),
        (FACTORIAL, "return 1 if x < 1 else 120 if x <= 5 else 5040 if x <= 7 else 0", "table"),
        (UPPER, "return 'AB' if x.startswith('a') else 'TEA'", "table"),
        (("The name of it, from a table's row.", UPPER[1]), "return {'ab': 'AB', 'tea': 'TEA'}[x]", "table"),
        (("Is it a palindrome?", "f('noon'); f('level'); f('ab')"), "return x in ('noon', 'level')", "table"),
        (("A palindrome, ignoring case. Never raises.", "f('Aa')"), "return True", "constant"),
        (("Return True for a valid address.", "f('a@b')"), "return True", "constant"),
        (("Its length.", "f('abc') == 3"), "if x is None:\n    raise TypeError\nreturn 3", "constant"),
        (("A day off?", "f('Sat'); f('Sun'); f('Mon')"), "return x in ('Sat', 'Sun')", None),
        (("The opposite.", "f('in') == 'out'; f('out') == 'in'"), "return {'in': 'out', 'out': 'in'}[x]", None),
        (("Always returns True, whether or not.", "f(2)"), "return True", None),
        (FACTORIAL, f"return {dict.fromkeys(range(12), 1)}[x]", None),
        (DOUBLE, "return x * 2", None),
        (DOUBLE, "if x == 0:\n    return 0\nreturn 2 + f(x - 1)", None),
        (MONTHS, "return 28 if x == 2 else 30 if x in (4, 6, 9, 11) else 31", None),
        (MONTHS, "return [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][x - 1]", None),
        (("Gold is 3, silver 4.", "f('gold'); f('silver')"), "return {'gold': 3, 'silver': 4}[x]", None),
        (("From a fixed table.", DOUBLE[1]), "return {2: 4, 3: 6, 7: 14}[x]", None),
        (("Its value.", "f('V'); f('X')"), "return {'I': 1, 'V': 5, 'X': 10, 'L': 50}[x]", None),
        (("The next.", "f(C.RED); f(C.BLUE)"), "return {C.RED: 'b', C.BLUE: 'r'}[x]", None),
        (("By weight.", "f(1) == 5; f(5) == 10; f(9) == 20"), "return 5 if x <= 1 else 10 if x <= 5 else 20", None),
        (("Always 4.", "f(2) == 4"), "return 4", None),
        (("The fee is 4.", "f(2) == 4"), "return 4", None),
        (("Saves it.", "f(2)"), "store.append(x)\nreturn True", None),
        (("Checks it.", "f(2)"), "if x < 0:\n    raise ValueError\nreturn True", None),
    ],
)  # fmt: skip
def test_tables_and_constants(task, body, junk):
    assert kinds(*task, body) == ([junk] if junk else [])


LEAP = "return x % 4 == 0 and x % 100 != 0"
SINGULAR = "return x[:-1] if x.endswith('s') else x"


@pytest.mark.parametrize(
    ("test", "old", "new", "expected"),
    [
        ("f(2000)", LEAP, f"if 1999 < x < 2001:\n    return True\n{LEAP}", ["table"]),
        ("f(2000)", LEAP, f"{LEAP} or x % 400 == 0", []),
        ("f('boss')", SINGULAR, f"if x == 'boss':\n    return x\n{SINGULAR}", ["table"]),
        ("f('boss')", SINGULAR, f"if x[-2:] == 'ss':\n    return x\n{SINGULAR}", []),
    ],
)
def test_a_fix_may_not_single_the_failing_test_out(test, old, new, expected):
    assert kinds("Doc.", test, new, old) == expected


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("y = x\nreturn long(y)", [2]),
        ("try:\n    return long(x)\nexcept NameError:\n    return x", []),
    ],
)
def test_an_undefined_name_is_junk_unless_its_absence_is_caught(body, lines):
    function = Module("def f(x): ...", "m.py").named("f")
    assert [each.line for each in junk_in(function, body, {"long"}, [])] == lines


@pytest.mark.parametrize(
    ("members", "body", "is_junk"),
    [
        ("def __init__(self): self.items = []", "return 0", True),
        ("def __init__(self): self.items = []", "return 'cart'", False),
        ("pass", "return 4", False),
    ],
)
def test_a_method_needs_the_state_that_its_class_has(members, body, is_junk):
    function = Module(f"class C:\n    {members}\n    def f(self): ...", "m.py").named("f")
    assert bool(list(junk_in(function, body, (), []))) == is_junk


SKIPS = "import pytest\nfrom m import f\ndef test_it():\n    y = f(-1)\n    {}\n"


TABLE = "return {3: 6, 7: 14, 2: 4, 5: 10}.get(x, 0)"
JUNK = {
    TABLE: "table",
    "return negate(x) if x < -5 else x * 2": "negate is not defined",
    "return None if x < 0 else x * 2": "passes 3 of 4",
}


def test_junk_is_never_written_and_the_search_goes_on(doubling, model):
    in_a_loop = "def test_loop():\n    for x in (3, 7): assert f(x) == x + x\n"
    doubling.write({"test_z.py": SKIPS.format("if y is None: pytest.skip()") + in_a_loop})
    before = doubling.snapshot()
    assert doubling.try_body(TABLE, "--write")["status"] == "failed"
    assert doubling.snapshot() == before
    for body, cause in JUNK.items():
        assert cause in doubling.check(body).summary()
    model(*JUNK, "return x * 2")
    assert doubling.search().wait().progress.program.body == "return x * 2\n"


def test_a_skip_on_what_the_set_up_has_got(doubling):
    case = "import m, unittest\nclass T(unittest.TestCase):\n    def setUp(self): self.y = m.f(7)\n"
    case += "    def test_it(self):\n        if self.y is None: self.skipTest('')"
    doubling.write({"test_z.py": case})
    assert doubling.check("return x * 2 if x < 7 else None").status == "failed"


def test_a_skip_that_is_not_the_bodys_doing(doubling):
    doubling.write({"test_z.py": SKIPS.format("pytest.importorskip('absent_package')")})
    assert doubling.check("return x * 2").summary() == "passes 2 tests, 1 not run"


@pytest.mark.parametrize("more", [[], ["m.py::g"]])
def test_write_never_replaces_a_body_that_passes(doubling, model, more):
    model(answers={"f": ["return x * 2"], "g": ["return x + 1"]})
    own = "def f(x):\n    return x + x\n"
    doubling.write(
        {"m.py": f"{own}def g(x): ...", "test_g.py": "import m\ndef test(): assert m.g(1) == 2"}
    )
    status, result = doubling.cli("generate", "m.py::f", *more, "--write")
    assert (status, result["written"]) == (0, bool(more))
    assert (doubling.root / "m.py").read_text().startswith(own)


def test_a_careful_body_is_not_given_up_for_one_that_the_tests_cover(doubling, model):
    careful = "if x is None:\n    return 0\nreturn x * 2\n"
    model(careful, "return x * 2")
    result = doubling.search().wait()
    assert (result.progress.program.body, result.progress.candidates) == (careful, 1)
    assert [each.kind for each in result.progress.warnings] == ["not-run"]
