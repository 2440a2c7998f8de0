"""A new stub, with parameters that fit the calls of it."""

import ast
import itertools
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lsr.source.function import Module, ScopeNode
from lsr.source.importing import after_the_imports, import_edits
from lsr.source.imports import variables_in
from lsr.source.text import Edit, newline_near

# A parameter is named after the type of its value, or the kind of expression that gives it.
_NAME_OF_KIND: dict[type, str] = {
    str: "text",
    ast.JoinedStr: "text",
    bytes: "data",
    int: "number",
    float: "number",
    bool: "flag",
    ast.List: "items",
    ast.Tuple: "items",
    ast.Set: "items",
    ast.ListComp: "items",
    ast.Dict: "mapping",
    ast.Lambda: "function",
}
_USUAL_STEP = "    "


@dataclass(frozen=True)
class _Use:
    """What one call gives."""

    positional: list[ast.expr]
    keywords: list[str]
    unpacks_a_sequence: bool
    unpacks_a_mapping: bool

    @classmethod
    def of(cls, call: ast.Call) -> "_Use":
        positional = [each for each in call.args if not isinstance(each, ast.Starred)]
        keywords = [each.arg for each in call.keywords if each.arg]
        return cls(
            positional,
            keywords,
            unpacks_a_sequence=len(positional) < len(call.args),
            unpacks_a_mapping=len(keywords) < len(call.keywords),
        )

    def leaves_out(self, parameter: str, positional_names: list[str]) -> bool:
        given = [*positional_names[: len(self.positional)], *self.keywords]
        return parameter not in given and not self.unpacks_a_sequence


def header_for(name: str, calls: Sequence[ast.Call], first: str, *, is_async: bool) -> str:
    """`first` is `self`, `cls` or nothing. What some calls leave out is optional."""
    receiver = [first] if first else []
    uses = [_Use.of(call) for call in calls]
    parameters = _parameters(uses, _positional_names(uses, name, receiver))
    decorator = "@classmethod\n" if first == "cls" else ""
    opening = "async def" if is_async else "def"
    return f"{decorator}{opening} {name}({', '.join([*receiver, *parameters])}):"


def _positional_names(uses: list[_Use], function_name: str, receiver: list[str]) -> list[str]:
    keywords = [each for use in uses for each in use.keywords]
    names: list[str] = []
    for place in range(max((len(use.positional) for use in uses), default=0)):
        taken = [*receiver, *names]
        name = _keyword_for(place, uses, taken)
        if name is None:
            arguments = [use.positional[place] for use in uses if len(use.positional) > place]
            name = _unused(_name_for(arguments), [*taken, *keywords, function_name])
        names.append(name)
    return names


def _keyword_for(place: int, uses: list[_Use], taken: list[str]) -> str | None:
    """A call that stops just short of this place may give the same argument by its name."""
    beside_it = {each for use in uses if len(use.positional) > place for each in use.keywords}
    instead = (each for use in uses if len(use.positional) == place for each in use.keywords)
    return next((each for each in instead if each not in beside_it and each not in taken), None)


def _parameters(uses: list[_Use], positional: list[str]) -> list[str]:
    def is_optional(parameter: str) -> bool:
        return any(use.leaves_out(parameter, positional) for use in uses)

    required = list(itertools.takewhile(lambda name: not is_optional(name), positional))
    optional = positional[len(required) :]
    keywords = dict.fromkeys(each for use in uses for each in use.keywords)
    keyword_only = [name for name in keywords if name not in positional]
    required_keywords = [name for name in keyword_only if not is_optional(name)]

    parameters = required + [f"{name}=None" for name in optional]
    if any(use.unpacks_a_sequence for use in uses):
        parameters.append("*args")
    elif optional and required_keywords:
        parameters.append("*")
    parameters += required_keywords
    parameters += [f"{name}=None" for name in keyword_only if is_optional(name)]
    if any(use.unpacks_a_mapping for use in uses):
        parameters.append("**kwargs")
    return parameters


def _name_for(arguments: list[ast.expr]) -> str:
    """After a variable or a class that some call gives, or else the first call's value."""
    for argument in arguments:
        match argument.func if isinstance(argument, ast.Call) else argument:
            case ast.Name(id=word) | ast.Attribute(attr=word):
                return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower().strip("_") or "value"
    first = arguments[0]
    if isinstance(first, ast.UnaryOp):
        first = first.operand
    kind = type(first.value) if isinstance(first, ast.Constant) else type(first)
    return _NAME_OF_KIND.get(kind, "value")


def _unused(stem: str, taken: list[str]) -> str:
    name = stem
    number = 1
    while name in taken or keyword.iskeyword(name):
        number += 1
        name = f"{stem}{number}"
    return name


def with_stub(module: Module, owner: str, header: str) -> str:
    """The file's text with it: last in the class, or else before what may call it at import."""
    for node in module.tree.body:
        if isinstance(node, ast.ClassDef) and node.name == owner:
            return module.edited(_as_a_method(module, node, header))
    return module.edited([_as_a_function(module, header)])


def with_import(module: Module, line: str) -> str:
    return module.edited(import_edits(module, [line]))


def _as_a_function(module: Module, header: str) -> Edit:
    statements = module.tree.body
    stub = _stub(header, "", _step_of(module))
    name = header.rpartition("def ")[2].partition("(")[0]
    above = list(itertools.takewhile(lambda node: not _may_call(node, name), statements))
    if len(above) == len(statements):
        end = len(module.text.rstrip())
        return _after(module, end, stub, blank_lines=2)
    if above:
        return _after(module, module.index.end_of_last_line(above[-1]), stub, blank_lines=2)
    start = module.index.starts[after_the_imports(module.tree, module.index)]
    return _inserting(module, start, f"{stub}\n\n\n")


def _as_a_method(module: Module, owner: ast.ClassDef, header: str) -> list[Edit]:
    index = module.index
    first = owner.body[0]
    line = index.line(first.lineno - 1)
    margin = line.removesuffix(line.lstrip())
    step = margin or _step_of(module)
    end = index.end_of_last_line(owner)
    edits = [_after(module, end, _stub(header, step, step), blank_lines=1)]
    if not margin:  # `class A: pass` has no room for a method.
        start = index.start_of(first)
        colon = len(module.text[:start].rstrip())
        edits.append(Edit(colon, start, newline_near(module.text, end) + step))
    return edits


def _stub(header: str, margin: str, step: str) -> str:
    lines = [*header.split("\n"), f"{step}raise NotImplementedError"]
    return "\n".join(margin + line for line in lines)


def _after(module: Module, end_of_line: int, code: str, *, blank_lines: int) -> Edit:
    is_first_in_the_file = end_of_line == 0
    if not is_first_in_the_file:
        code = "\n" * (1 + blank_lines) + code
    if end_of_line == len(module.text):
        code += "\n"
    return _inserting(module, end_of_line, code)


def _inserting(module: Module, at: int, text: str) -> Edit:
    return Edit.inserting(at, text.replace("\n", newline_near(module.text, at)))


def _step_of(module: Module) -> str:
    if not module.functions:
        return _USUAL_STEP
    _, step = module.functions[0].indentation
    return step


def _may_call(node: ast.stmt, name: str) -> bool:
    """Whether running this statement at import may call the function."""
    is_main = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
    return is_main or (name in variables_in(node) and not isinstance(node, ScopeNode))
