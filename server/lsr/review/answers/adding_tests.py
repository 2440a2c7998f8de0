"""Putting an expectation among a project's tests, in the form that they have."""

import ast
import re
import textwrap
from collections.abc import Callable

from lsr.review.answers.assertions import Style, assertion_lines
from lsr.review.answers.expectation import Expectation
from lsr.review.answers.home import Home
from lsr.review.answers.parametrized import as_a_case
from lsr.review.answers.quotes import with_quotes_of
from lsr.review.naming import Naming
from lsr.source.function import Function, Module
from lsr.source.importing import import_edits
from lsr.source.lines import reindent
from lsr.source.text import Edit, newline_near, parse

_STEP = "    "
_LONGEST_DESCRIPTION = 40
# A test's name cannot hold these, which a title may quote.
_SIGN_NAMES = {
    "-": "hyphen", ",": "comma", ".": "dot", ":": "colon", ";": "semicolon", "/": "slash",
    "=": "equals sign", "@": "at sign", "_": "underscore", "#": "hash", "$": "dollar sign",
    "%": "percent sign", "&": "ampersand", "*": "star", "+": "plus sign", "|": "bar",
}  # fmt: skip


def with_test(
    module: Module, home: Home, subject: str, wanted: Expectation, formatted: Callable[[str], str]
) -> tuple[str, str]:
    """The file's text with the test, and the dotted name of the test that holds it."""
    naming = Naming(module.tree, home.module_name, may_import=True)
    previous = _test_to_follow(module, home)
    if previous and (edit := as_a_case(previous, subject, wanted, naming)):
        name = previous.qualname
    else:
        # A project may have told pytest to look for another word.
        prefix = previous.name.partition("_")[0] if previous else "test"
        stem = f"{'test' if prefix.startswith('test') else prefix}_{subject.strip('_')}"
        name = _name_for(stem, wanted, {each.name for each in module.functions})
        edit, name = _NewTest(module, home, previous, naming, formatted).placed(name, wanted)
    return module.edited([edit, *import_edits(module, naming.imports)]), name


def _test_to_follow(module: Module, home: Home) -> Function | None:
    """The one that `home` names, or the last one if that has gone."""
    functions = [each for each in module.functions if not each.is_nested]
    for function in functions:
        if function.qualname == home.test:
            return function
    tests = [each for each in functions if each.name.startswith("test")]
    return tests[-1] if tests else None


class _NewTest:
    """A function or a method, in the style of the test that it follows."""

    def __init__(
        self,
        module: Module,
        home: Home,
        previous: Function | None,
        naming: Naming,
        formatted: Callable[[str], str],
    ) -> None:
        self._formatted = formatted
        self._module = module
        self._home = home
        self._previous = previous
        self._naming = naming
        self._owner = previous.owner if previous else None

    def placed(self, name: str, wanted: Expectation) -> tuple[Edit, str]:
        """The edit that adds it, and its dotted name."""
        module = self._module
        previous = self._previous
        owner = self._owner
        code = self._code(name, wanted)
        if previous is None:
            return self._insertion(len(module.text.rstrip()), code, "", blank_lines=2), name
        if owner and owner.decorator_list:  # They may give each of its tests arguments.
            return self._in_a_class_of_its_own(name, code, owner)
        base, unit = previous.indentation
        at = module.index.end_of_last_line(previous.node)
        edit = self._insertion(at, code, base.removesuffix(unit), blank_lines=1 if owner else 2)
        return edit, previous.qualname.removesuffix(previous.name) + name

    @property
    def _style(self) -> Style:
        if self._owner and re.search(r"self\.assert|TestCase", ast.unparse(self._owner)):
            return "unittest"
        return "pytest" if self._home.has_pytest else "plain"

    def _code(self, name: str, wanted: Expectation) -> str:
        lines = assertion_lines(wanted, self._naming, self._style)
        body = "".join(f"{_STEP}{line}\n" for line in with_quotes_of(self._module.text, lines))
        parameters = "self" if self._owner else ""
        return f"def {name}({parameters}):\n{body}"

    def _in_a_class_of_its_own(
        self, name: str, method: str, after: ast.ClassDef
    ) -> tuple[Edit, str]:
        class_name = name.title().replace("_", "")
        bases = ""
        if self._style == "unittest":
            [test_case] = self._naming.respelled(["unittest.TestCase"], {"unittest": ""})
            bases = f"({test_case})"
        code = f"class {class_name}{bases}:\n{textwrap.indent(method, _STEP)}"
        outermost = next(each for each in self._module.tree.body if after in ast.walk(each))
        at = self._module.index.end_of_last_line(outermost)
        return self._insertion(at, code, "", blank_lines=2), f"{class_name}.{name}"

    def _insertion(self, at: int, code: str, margin: str, *, blank_lines: int) -> Edit:
        """`at` is the end of a line."""
        unit = _STEP
        if self._previous:
            _, unit = self._previous.indentation
        code = reindent(self._formatted(code), margin, unit).removesuffix("\n")
        text = "\n" * (blank_lines + 1) + code
        return Edit.inserting(at, text.replace("\n", newline_near(self._module.text, at)))


def _name_for(start: str, wanted: Expectation, taken: set[str]) -> str:
    verb = "rejects" if wanted.claim == "raises" else "with"
    stem = f"{start}_{verb}_{_description_of(wanted)}"
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _description_of(wanted: Expectation) -> str:
    """By its title, or else by the values in its call."""
    tree = parse(wanted.call.main)
    values = (str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))
    title = wanted.title or " ".join(values)
    title = re.sub(r"'(\W|_)'", lambda sign: _SIGN_NAMES.get(sign[1], "sign"), title)
    title = re.sub(r"(?<!\w)-(?=\d)", "minus ", title)
    words = re.findall(r"[a-z0-9]+", re.sub(r"^an? ", "", title).lower())
    kept = textwrap.wrap(" ".join(words), _LONGEST_DESCRIPTION)
    return kept[0].replace(" ", "_") if kept else "another_input"
