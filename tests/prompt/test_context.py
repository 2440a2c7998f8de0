"""The code around a function, cut to a budget."""

import ast
import dataclasses

import pytest

from lsr.prompt.context import prompt_context_for
from lsr.source.function import Module


def test_the_context_holds_what_a_person_would_read_even_in_a_huge_module():
    filler = "".join(f"def other{n}(a):\n    return a + {n}\n" for n in range(2500))
    text = (
        f"from tax import vat_rate\n{filler}class Cart:\n    def __init__(self):\n        self.items = []\n"
        '    def add(self, item): self.items += [item]\n    def total(self) -> int:\n        """Sum, with the vat rate."""\n'
    )
    helper = ast.parse(
        'def vat_rate(country: str) -> float:\n    """The rate."""\n    return 0.2\n'
    )
    context = prompt_context_for(
        Module(text, "m.py").named("total"),
        ["assert Cart().total() == 0"],
        lambda name, _: helper if name == "tax" else None,
        300,
    )
    assert context.signature == "    def total(self) -> int:\n"
    assert "Sum, with the vat rate." in context.docstring
    for part in (
        "from tax import",
        "def vat_rate(country: str)",
        "class Cart:",
        "self.items = []",
        "def add(self, item)",
    ):
        assert part in context.background
    assert context.tests == ("assert Cart().total() == 0",)
    assert len(context.background) < 300 * 4 and context.preamble == "class Cart:\n"


def test_an_imported_constant_shows_its_shape_unless_it_may_be_a_secret():
    data = ast.parse(
        f"RATES: dict = {dict.fromkeys(range(99), 5)}\nUNUSED = 1\nAPI_KEY = 'made-up'\n"
        "URL = 'db://me:made-up@host'\nDATABASE = {'password': 'made-up'}\n"
    )
    text = "from data import RATES as TABLE, API_KEY as A, URL, DATABASE\ndef f(x): ...\n"
    context = prompt_context_for(Module(text, "m.py").named("f"), [], lambda *_: data, 600)
    assert "TABLE = {0: 5, 1: 5, 2: 5, ...}" in context.transcript()
    assert "UNUSED" not in context.transcript() and "made-up" not in context.transcript()


def test_the_model_is_told_to_use_the_code_that_it_is_shown():
    def prompt_of(text):
        function = Module(f"{text}def rate(x): ...\n", "m.py").named("rate")
        return prompt_context_for(function, [], lambda *_: None, 600).transcript()

    helpers = "".join(f"def rate_{n}(a):\n    return a + {n}\n" for n in range(12))
    assert "the file above" in prompt_of(helpers) and "the file above" not in prompt_of("")


@pytest.mark.parametrize(
    "source",
    [
        "A = 'made-up-12345'",
        "A = None\nif ready: A = 3",
        "A = None\ndef A(): return 1",
        "A = 0x" + "f" * 5000,
        "A = " + "+".join(["'a'"] * 400),
    ],
    ids=["opaque", "rebound", "redefined", "huge", "deep"],
)
def test_an_imported_constant_that_cannot_be_shown_safely_is_only_named(source):
    function = Module("from data import A\ndef f(x): ...\n", "m.py").named("f")
    text = prompt_context_for(function, [], lambda *_: ast.parse(source), 600).transcript()
    assert "from data import A" in text and "A = " not in text


@pytest.mark.parametrize("helpers", [0, 12])
def test_a_known_secret_is_masked_in_the_code_too(helpers):
    code = "".join(f"def f_{n}(a):\n    return a + {n}\n" for n in range(helpers))
    function = Module(f"import postgres\n{code}DB = 'postgres'\ndef f(x): ...\n", "m.py").named("f")
    context = prompt_context_for(function, [], lambda *_: None, 600)
    text = dataclasses.replace(context, secrets=("postgres",)).transcript()
    assert "DB = 'SECRET'" in text and "import postgres" in text
