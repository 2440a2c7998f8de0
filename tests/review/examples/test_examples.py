"""`lsr check --examples`: each row must be what plain Python gives."""

import json
import subprocess
import sys

from lsr.core.review import Review
from lsr.core.verdict import Program
from lsr.review.reviewing import review_of

REPLAY = """
import importlib, json, sys
for module, call in json.loads(sys.argv[1]):
    try: print(repr(eval(call, dict(vars(importlib.import_module(module))))))
    except Exception as error: print("raises", type(error).__name__)
"""
MONEY = """
    import enum
    from dataclasses import dataclass, field
    from decimal import Decimal

    class Kind(enum.Enum):
        FOOD, BOOK, TOY = 1, 2, 3

    @dataclass
    class Item:
        price: Decimal
        kind: Kind = Kind.FOOD

    def f(item):
        return item.price * (2 if item.kind is Kind.TOY else 1)

    class Cart:
        def __init__(self):
            self._prices, self.names = [], []

        def add(self, name, price):
            self._prices.append(price)
            self.names.append(name.strip())

        @property
        def total(self):
            return sum(sorted(self._prices)[-2:])

        @classmethod
        def of(cls, name):
            cart = cls()
            cart.add(name, 1)
            return cart.names

        def __len__(self):
            return len(set(self.names))
    """
CART = "cart = Cart(); cart.add('pen', 2); cart.add('ink', 3)"
CASES = {
    "dataclass and enum": (MONEY, "f", "assert f(Item(Decimal('1.50'), Kind.BOOK)) == Decimal('1.5')", "Kind.TOY"),
    "property": (MONEY, "Cart.total", f"{CART}; assert cart.total == 5", "cart.add("),
    "no result": (MONEY, "Cart.add", f"{CART}; assert cart.names == ['pen', 'ink']", "; cart.names"),
    "class method": (MONEY, "Cart.of", "assert Cart.of('ab') == ['ab']", "Cart.of("),
    "dunder": (MONEY, "Cart.__len__", f"{CART}; assert len(cart) == 2", "len(cart)"),
    "attribute set by the test": (MONEY, "Cart.total", "c = Cart(); c._prices = [1, 2]; assert c.total == 3", "cart._prices = "),
    "date that the module does not import": ("def f(d):\n    return d.replace(year=d.year + 1)", "f", "import datetime as t; assert f(t.date(2021, 3, 1)).year == 2022", "date(2020, 2, 29)"),
    "changed argument": ("def f(items):\n    items.sort()", "f", "x = [2, 1]; f(x); assert x == [1, 2]", "f(items); items"),
    "generator": ("def f(n):\n    yield from range(1, n)", "f", "assert list(f(3)) == [1, 2]", "list(f("),
    "coroutine": ("async def f(n):\n    return n % 3", "f", "import asyncio; assert asyncio.run(f(4)) == 1", "asyncio.run(f("),
    "cached": ("import functools\n@functools.cache\ndef f(n):\n    return n > 5", "f", "assert f(9) and not f(1)", "f(5)"),
    "optional parameter": ("def f(s, loud: bool = False):\n    return s.upper() if loud else s", "f", "assert f('a') == 'a'", "loud=True"),
    "endless on other inputs": ("def f(n):\n    while n != 0:\n        n -= 2\n    return n", "f", "assert f(4) == 0", "f("),
    "constructor": ("class A:\n    def __init__(self, n):\n        self.half = n // 2", "A.__init__", "assert A(4).half == 2", "a.half"),
}  # fmt: skip


def files_for(module, source, test):
    tests = f"from {module} import *\ndef test_it(monkeypatch):\n    {test}\n"
    return {f"{module}.py": source, f"test_{module}.py": tests}


def examined(project, source, name, test, *words):
    before = project.write(files_for("m", source, test)).snapshot()
    status, result = project.cli("check", f"m.py::{name}", "--examples", *words)
    assert status == 0 and project.snapshot() == before, result
    return result


def reviews_of(project, cases):
    """Each case has its own module, and all share one sandbox."""
    for number, (source, _, test, _) in enumerate(cases):
        project.write(files_for(f"m{number}", source, test))
    for number, (_, name, _, _) in enumerate(cases):
        suite = project.suite(f"m{number}.py::{name}", tests=[f"test_m{number}.py"])
        rows, note = review_of(suite, Program(suite.function.body))
        yield f"m{number}", Review(tuple(row.example for row in rows), note)


def test_each_outcome_is_what_the_body_gives(project):
    calls = []
    outcomes = []
    for case, (module, review) in zip(CASES, reviews_of(project, CASES.values()), strict=True):
        *_, expected = CASES[case]
        assert 1 <= len(review.examples) <= 3, (case, review)
        assert any(expected in each.shown for each in review.examples), (case, review)
        calls += [(module, each.call) for each in review.examples]
        outcomes += [each.outcome for each in review.examples]
    command = [sys.executable, "-B", "-c", REPLAY, json.dumps(calls)]
    real = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    assert real.stdout.splitlines() == outcomes


def test_it_works_without_forking(project):
    project.write({"pyproject.toml": "[tool.lsr]\nfork = false\n"})
    assert examined(project, *CASES["property"][:3])["examples"]


def test_most_rows_of_a_function_that_works_in_place_show_a_change(project):
    test = "x = [2, 1]; f(x); assert x == [1, 2]"
    rows = examined(project, "def f(items):\n    items.reverse()", "f", test)["examples"]
    assert sum(row["outcome"] not in row["shown"] for row in rows) >= len(rows) - 1 > 0


def test_an_exception_comes_first_and_is_small(project):
    source = "def f(text):\n    return text.split('=')[1]"
    result = examined(project, source, "f", "assert f('colour=dark red') == 'dark red'")
    first = result["examples"][0]
    assert first["outcome"] == "raises IndexError" and len(first["call"]) <= len("f('colour')")


CART_OF_ITEMS = """
    from dataclasses import dataclass

    @dataclass
    class Item:
        name: str
        price: int
        quantity: int = 1

    def f(items):
        "Each price times its quantity."
        return sum(item.price * item.quantity for item in items)
    """
SLOTS = """
    from dataclasses import dataclass

    @dataclass
    class Slot:
        court: str
        start: int
        end: int

    def f(a, b):
        return a.court == b.court and a.start < b.end and b.start < a.end
    """
LEVELS = "LEVELS = {'DEBUG': 1, 'INFO': 2, 'ERROR': 3}\ndef f(level):\n    return LEVELS[level] > 1"
# Each has a call that must be asked about, and the words that say why.
OBVIOUS = [
    ("def f(x):\n    'Limit x to the range 0 to 100.'\n    return min(x, 100)", "f", "assert f(5) == 5 and f(150) == 100", ("f(100)", "exactly 100")),
    ("def f(text):\n    return text.split()[0]", "f", "assert f('hello world') == 'hello'", ("f('')", "an empty text")),
    ("def f(emails):\n    'Each once, ignoring case.'\n    return list(dict.fromkeys(emails))", "f", "assert f(['a@x', 'a@x']) == ['a@x']", ("['a@x', 'A@", "differ only in case")),
    ("def f(name: str | None):\n    return f'Hi {name}'", "f", "assert f('Ann') == 'Hi Ann'", ("f(None)", "None")),
    (CART_OF_ITEMS, "f", "assert f([Item('tea', 3)]) == 3", ("name='tea', price=3, quantity=0", "zero for `quantity`")),
    (LEVELS, "f", "assert f('INFO') and not f('DEBUG')", ("f('ERROR')", "'ERROR'")),
    ("def f(x):\n    'Twice x, so f(5) returns 10.'\n    return x + 2", "f", "assert f(2) == 4", ("f(5)", "docstring says 10, which contradicts")),
    ("from datetime import *\ndef f(start, now):\n    'Until 24 hours before.'\n    return start - now > timedelta(hours=24)", "f", "assert f(datetime(2024, 6, 9, 9), datetime(2024, 6, 2, 7))", ("f(datetime(2024, 6, 3, 7", "exactly 24 hours between")),
    (SLOTS, "f", "assert f(Slot('north', 9, 11), Slot('north', 10, 12))", ("Slot(", "`a.end` equal to `b.start`")),
    ("import numpy as np\ndef f(a):\n    return a / a.max()", "f", "assert f(np.array([1.0, 2.0]))[0] == 0.5", ("numpy.array([])", "an empty list")),
    ("import pandas as pd\ndef f(sales):\n    return sales[sales.n > 1]", "f", "assert len(f(pd.DataFrame({'who': ['a', 'b'], 'n': [5, 2]}))) == 2", ("columns=['who', 'n']", "")),
]  # fmt: skip


def test_the_obvious_questions_are_asked_and_no_name_is_garbled(project):
    for (*_, (call, why)), (_, review) in zip(OBVIOUS, reviews_of(project, OBVIOUS), strict=True):
        assert any(call in each.shown and why in each.why for each in review.examples), review
        assert all("name='tea'" in each.shown for each in review.examples if "name=" in each.shown)


def test_there_are_fewer_than_three_rather_than_noise(project):
    assert (
        len(examined(project, "def f(on):\n    return not on", "f", "assert f(False)")["examples"])
        == 1
    )


# Each has words that no example may have.
IDLE = [
    ("def f(xs):\n    return [x + 1 for x in xs]", "f", "assert f([1, 2]) == [2, 3]", "f([]) gives []"),
    ("def f(seen, who):\n    return seen.get(who, 0) + 1", "f", "assert f({'a1': 2}, 'a1') == 3", "''"),
    (SLOTS, "f", "assert f(Slot('north', 9, 11), Slot('north', 10, 12))", "start=10, end=9"),
    ("def f(text):\n    return int(text.lstrip('$'))", "f", "assert f('$50') == 50", "$50$"),
    (CART_OF_ITEMS.replace("(items)", "(items, paid)").replace("in items)", "in items) - paid"), "f", "assert f([Item('tea', 9, 3)], 5) == 22", "equal to"),
]  # fmt: skip


def test_it_does_not_ask_what_goes_without_saying(project):
    for (*_, words), (_, review) in zip(IDLE, reviews_of(project, IDLE), strict=True):
        assert review.examples
        assert not any(words in f"{each.worded} {each.why}" for each in review.examples), review


UNVARIED = [
    ("def f(file):\n    return file.read()", "f", "assert f(open(__file__))", "TextIOWrapper"),
    ("def f():\n    return 1", "f", "assert f()", "no value"),
    ("import os\ndef f(n):\n    return n + int(os.environ.get('N', 0))", "f", "monkeypatch.setenv('N', '2'); assert f(1) == 3", "tests set up"),
    ("import os\ndef f(n):\n    return os.urandom(8 + n)", "f", "assert f(1)", "same each time"),
    ("def f(n):\n    print(n)", "f", "f(1)", "gives nothing"),
]  # fmt: skip


def test_it_says_when_the_inputs_cannot_be_varied(project):
    for (*_, reason), (_, review) in zip(UNVARIED, reviews_of(project, UNVARIED), strict=True):
        assert not review.examples and reason in review.note


def test_a_made_up_input_never_writes_where_the_tests_may(project, tmp_path):
    (out := tmp_path / "out").mkdir()
    source = f"def f(name):\n    return open({str(out)!r} + '/' + name, 'w').write('x')"
    examined(project, source, "f", "assert f('report')", "--allow-write", out)
    assert [path.name for path in out.iterdir()] == ["report"]


def test_a_call_on_which_a_rival_differs_is_added(doubling, model):
    model("return x * 2", "return x * 2 if x < 6 else 0")
    search = doubling.search()
    assert search.wait().status == "passed"
    before = search.review().examples
    assert search.seek_rivals() and search.progress().program.body == "return x * 2\n"
    *same, added = search.review().examples
    assert tuple(same) == before
    assert added.others == ("0",) and "another passing body gives 0" in added.why
