"""Putting an expectation among a project's tests, in the form that they have."""

import ast
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from lsr.review.answers.expectation import Expectation, Style, is_float, with_quotes_of
from lsr.review.naming import Naming
from lsr.source.function import Function, Module
from lsr.source.importing import import_edits, newline_near
from lsr.source.lines import reindent
from lsr.source.text import Edit, parse

_WORDS = {"[]": "empty", "''": "empty", "{}": "empty", "()": "empty"}


@dataclass(frozen=True)
class Home:
    """Where the function's tests are."""

    stem: str  # The last part of the file's module name.
    test: str  # The dotted name of the one to follow, or of the function with the doctests.
    is_doctest: bool
    has_pytest: bool
    formatted: Callable[[str], str]


def with_test(module: Module, home: Home, subject: str, wanted: Expectation) -> tuple[str, str]:
    """The file's text with the test, and the dotted name of the test that holds it."""
    naming = Naming(module.tree, home.stem, may_import=True)
    tests = [
        each for each in module.functions if each.name.startswith("test") and not each.is_nested
    ]
    model = next(
        (each for each in tests if each.qualname == home.test), tests[-1] if tests else None
    )
    if model and (row := _as_a_case(model, subject, wanted, naming)):
        edit = row
        name = model.qualname
    else:
        edit, name = _as_a_function(module, model, home, subject, wanted, naming)
    return module.edited([edit, *import_edits(module, naming.imports)]), name


def with_doctest(function: Function, home: Home, wanted: Expectation) -> str:
    """At the end of the function's own docstring."""
    module = function.module
    node = function.docstring_node
    indent = function.indentation[0]
    assert node
    start = module.index.start_of(node)
    end = module.index.end_of(node)
    old = module.text[start:end]
    quote = module.text[end - 1]
    lines = wanted.doctest(Naming(module.tree, home.stem, may_import=True))
    inner = old.removesuffix(quote * 3).rstrip()
    lines = lines if ">>>" in re.split(r"\n\s*\n", inner)[-1] else ["", *lines]
    if old[0] not in "rR":
        lines = [line.replace("\\", "\\\\").replace(quote * 3, f"\\{quote}" * 3) for line in lines]
    newline = newline_near(module.text, start)
    text = "".join(newline + (line and indent + line) for line in lines) + newline + indent
    return module.edited([Edit(start + len(inner), end - 3, text)])


def with_doctest_in_prose(text: str, wanted: Expectation) -> str:
    """After the last example of a text file, and with its indentation."""
    last = list(re.finditer(r"(?m)^([ \t]*)>>> .*(\n[ \t]*[^\s`~].*)*", text))[-1]
    sources = "\n".join(re.findall(r"(?m)^\s*>>> ((?:from|import) [\w., ]+)", text))
    lines = wanted.doctest(Naming(parse(sources), "", may_import=True))
    at = last.start() + len(last[0].rstrip())
    newline = newline_near(text, last.start())
    return text[:at] + "".join(newline + last[1] + line for line in lines) + text[at:]


def _as_a_function(
    module: Module,
    model: Function | None,
    home: Home,
    subject: str,
    wanted: Expectation,
    naming: Naming,
) -> tuple[Edit, str]:
    owner = model.owner if model else None
    style: Style = "pytest" if home.has_pytest else "plain"
    if owner and re.search(r"self\.assert|TestCase", ast.unparse(owner)):
        style = "unittest"
    name = _name_for(subject, wanted, {each.name for each in module.functions})
    body = with_quotes_of(module.text, wanted.lines(naming, style))
    code = f"def {name}({'self' if owner else ''}):\n" + "".join(f"    {line}\n" for line in body)
    base, unit = model.indentation if model else ("    ", "    ")
    at = module.index.end_of_line(model.last_line - 1) if model else len(module.text.rstrip())
    prefix = model.qualname.removesuffix(model.name) if model else ""
    gap = 2 if owner else 3
    if model and owner and owner.decorator_list:  # They may give each of its tests arguments.
        top = next(each for each in module.tree.body if owner in ast.walk(each))
        at = module.index.end_of_line((top.end_lineno or 1) - 1)
        base = unit
        gap = 3
        own_class = name.title().replace("_", "")
        code = _in_a_class(own_class, code, style, naming)
        prefix = f"{own_class}."
    text = "\n" * gap + reindent(home.formatted(code), base.removesuffix(unit), unit)
    text = text.removesuffix("\n").replace("\n", newline_near(module.text, at))
    return Edit(at, at, text), prefix + name


def _in_a_class(name: str, method: str, style: Style, naming: Naming) -> str:
    if style == "unittest":
        name += f"({naming.respelled(['unittest.TestCase'], {'unittest': ''})[0]})"
    return f"class {name}:\n{textwrap.indent(method, '    ')}"


def _name_for(subject: str, wanted: Expectation, taken: set[str]) -> str:
    tree = parse("\n".join((wanted.call.main, *wanted.call.setup)))
    values = (ast.unparse(n) for n in ast.walk(tree) if isinstance(n, ast.expr))
    texts = (_WORDS.get(each) or each * (each[0] in "'0123456789") for each in values)
    words = re.findall(r"[a-z0-9]+", " ".join(texts).lower())[:4]
    ending = ["raises"] * (wanted.kind == "raises")
    stem = "_".join(
        ["test", subject.strip("_"), "_".join(words)[:24].strip("_") or "example", *ending]
    )
    names = (stem + f"_{number}" * (number > 1) for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _as_a_case(test: Function, subject: str, wanted: Expectation, naming: Naming) -> Edit | None:
    """One more row, where the test is `assert f(a, b) == expected` over a written-out table."""
    match test.node.decorator_list, test.statements, parse(wanted.call.shown).body:
        case (
            [ast.Call(func=mark, args=[names, ast.List(elts=[*_, last]) as table], keywords=[])],
            [ast.Assert(test=ast.Compare(ast.Call() as old, [ast.Eq()], [ast.Name(expected)]))],
            [ast.Expr(value=ast.Call() as new)],
        ) if ast.unparse(mark).endswith("parametrize") and wanted.kind == "equals":
            pass
        case _:
            return None
    calls = [
        {**dict(enumerate(each.args)), **{word.arg: word.value for word in each.keywords}}
        for each in (old, new)
    ]
    is_same = ast.unparse(old.func).rpartition(".")[2] == subject == ast.unparse(new.func)
    if not is_same or calls[0].keys() != calls[1].keys() or is_float(wanted.value):
        return None
    cells = {ast.unparse(calls[0][key]): ast.unparse(calls[1][key]) for key in calls[0]}
    cells[expected] = wanted.value
    columns = re.findall(r"\w+", ast.unparse(names))
    if sorted(cells) != sorted(columns) or len(cells) <= len(calls[0]):
        return None
    module = test.module
    index = test.module.index
    listed = ", ".join(cells[name] for name in columns)
    row = with_quotes_of(module.text, naming.respelled([f"({listed})"], wanted.origins))[0]
    line = index.line(last.lineno - 1)
    at = index.end_of(last)
    has_own_line = table.lineno < last.lineno and last.end_lineno != table.end_lineno
    if not (has_own_line and module.text.startswith(",", at)):
        return Edit(at, at, f", {row}")
    at = index.end_of_line((last.end_lineno or 1) - 1)
    indent = line[: len(line) - len(line.lstrip())]
    return Edit(at, at, f"{newline_near(module.text, at)}{indent}{row},")
