"""A new stub, with parameters that fit the calls of it."""

import ast
import itertools
import keyword
import re
from collections.abc import Sequence

from lsr.source.function import Module, Scope
from lsr.source.importing import after_the_imports, import_edits, newline_near
from lsr.source.text import Edit

_NAME_OF_KIND: dict[type, str] = {
    **{str: "text", ast.JoinedStr: "text", bytes: "data", int: "number", float: "number"},
    **{bool: "flag", ast.List: "items", ast.Tuple: "items", ast.Set: "items"},
    **{ast.ListComp: "items", ast.Dict: "mapping", ast.Lambda: "function"},
}


def header_for(name: str, calls: Sequence[ast.Call], first: str, *, is_async: bool) -> str:
    """`first` is `self`, `cls` or nothing. What some calls leave out is optional."""
    keywords = list(dict.fromkeys(each.arg for call in calls for each in call.keywords if each.arg))
    plain = [[a for a in call.args if not isinstance(a, ast.Starred)] for call in calls]
    names = [first] if first else []
    for place in range(max(map(len, plain), default=0)):
        # A call that stops short may give this one by its name.
        longer = (call for call, given in zip(calls, plain, strict=True) if len(given) > place)
        beside = {each.arg for call in longer for each in call.keywords}
        by_name = (
            each.arg
            for call, given in zip(calls, plain, strict=True)
            for each in call.keywords
            if len(given) == place and each.arg in (set(keywords) - beside - {*names})
        )
        given = [arguments[place] for arguments in plain if len(arguments) > place]
        names.append(next(by_name, None) or _unused(_name_for(given), [*names, *keywords, name]))
    positional = names[bool(first) :]

    def is_optional(parameter: str) -> bool:
        return any(
            parameter not in (*positional[: len(given)], *(each.arg for each in call.keywords))
            and len(given) == len(call.args)
            for call, given in zip(calls, plain, strict=True)
        )

    named = sorted((each for each in keywords if each not in names), key=is_optional)
    first_optional = next((at for at, each in enumerate(positional) if is_optional(each)), None)
    parameters = [
        f"{each}=None" if first_optional is not None and at >= first_optional else each
        for at, each in enumerate(positional)
    ]
    if any(len(given) < len(call.args) for call, given in zip(calls, plain, strict=True)):
        parameters.append("*args")
    elif first_optional is not None and not all(map(is_optional, named)):
        parameters.append("*")
    parameters += [f"{each}=None" if is_optional(each) else each for each in named]
    parameters += ["**kwargs"] * any(not each.arg for call in calls for each in call.keywords)
    decorator = "@classmethod\n" if first == "cls" else ""
    listed = ", ".join([*names[: bool(first)], *parameters])
    return f"{decorator}{'async ' * is_async}def {name}({listed}):"


def with_stub(module: Module, owner: str, header: str) -> str:
    """The file's text with it: last in the class, or else before what may call it at import."""
    classes = (node for node in module.tree.body if isinstance(node, ast.ClassDef))
    scope = next((node for node in classes if node.name == owner), None)
    unit = module.functions[0].indentation[1] if module.functions else "    "
    name = header.rpartition("def ")[2].partition("(")[0]
    above = [*itertools.takewhile(lambda node: not _needs(node, name), module.tree.body)][-1:]
    if module.tree.body and not (above or scope):
        text = f"{header}\n{unit}raise NotImplementedError\n\n\n"
        at = module.index.starts[after_the_imports(module.tree, module.index)]
        return module.edited([Edit(at, at, text.replace("\n", newline_near(module.text, at)))])
    margin = ""
    gap = 2 * bool(module.text.strip())
    index = module.index
    at = len(module.text.rstrip())
    if scope:
        line = index.line(scope.body[0].lineno - 1)
        margin = line[: len(line) - len(line.lstrip())]
        gap = 1
        above = [scope]
        unit = margin or unit
    if above and (scope or above[0] is not module.tree.body[-1]):
        at = index.end_of_line((above[0].end_lineno or 1) - 1)
    rows = [*header.split("\n"), f"{unit}raise NotImplementedError"]
    text = "\n" * (gap + bool(at)) + "\n".join((margin or unit * bool(scope)) + row for row in rows)
    text += "\n" * (at == len(module.text))
    edits = [Edit(at, at, text.replace("\n", newline_near(module.text, at)))]
    if scope and not margin:  # `class A: pass` has no room for a method.
        start = index.start_of(scope.body[0])
        colon = len(module.text[:start].rstrip())
        edits.append(Edit(colon, start, newline_near(module.text, at) + unit))
    return module.edited(edits)


def with_import(module: Module, line: str) -> str:
    return module.edited(import_edits(module, [line]))


def _needs(node: ast.stmt, name: str) -> bool:
    """Whether running this statement at import may call the function."""
    is_main = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
    uses = any(getattr(each, "id", "") == name for each in ast.walk(node))
    return is_main or (uses and not isinstance(node, Scope))


def _name_for(arguments: list[ast.expr]) -> str:
    for argument in arguments:
        node = argument.func if isinstance(argument, ast.Call) else argument
        if word := getattr(node, "id", None) or getattr(node, "attr", None):
            return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower().strip("_") or "value"
    first = arguments[0].operand if isinstance(arguments[0], ast.UnaryOp) else arguments[0]
    return _NAME_OF_KIND.get(
        type(first.value if isinstance(first, ast.Constant) else first), "value"
    )


def _unused(name: str, taken: list[str]) -> str:
    options = (f"{name}{number if number > 1 else ''}" for number in range(1, len(taken) + 3))
    return next(each for each in options if each not in taken and not keyword.iskeyword(each))
