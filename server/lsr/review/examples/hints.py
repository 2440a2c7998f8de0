"""What a function's docstring, annotations and constants suggest as inputs."""

import ast
import re
from collections.abc import Iterator

from lsr.review.examples.calls import Call, arguments_of
from lsr.source.function import Function
from lsr.source.text import parse

_SAMPLES = {"int": "3", "float": "1.5", "str": "'ab cd'", "bool": "True", "bytes": "b'ab'"}
_LISTS = ("list", "List", "Sequence", "Iterable", "Collection")
_LONGEST_CALL = 300
_LONGEST_TEXT = 12
# A text like this is a regular expression or a format, and no input.
_PATTERN = re.compile(r"\[.+]|\\\w|%\w|\.[*+]")
_QUOTED = re.compile(rf"(?<!\w)([\"'`])(?P<text>.{{1,{_LONGEST_TEXT}}}?)\1(?!\w)")


class Hints:
    def __init__(self, function: Function, body: str) -> None:
        self._function = function
        self._prose = function.docstring.partition(">>>")[0].lower()
        values = [*_constants_in(parse(body)), *_constants_in(function.node.args)]
        values += [found["text"] for found in _QUOTED.finditer(function.docstring)]
        values += map(int, re.findall(r"(?<![\w.])\d{1,9}\b", self._prose))
        texts = {each for each in values if isinstance(each, str) and len(each) <= _LONGEST_TEXT}
        self.texts = sorted(each for each in texts if not _PATTERN.search(each))
        self.numbers = sorted({each for each in values if type(each) is int and each > 1})
        # The characters that the function seems to care about.
        self.marks = [each for each in self.texts if len(each) == 1]
        self.has_negatives = self.mentions("negative") or bool(re.search(r"< 0\b", body))
        self.has_case = "case" in self._prose

    def mentions(self, word: str) -> bool:
        said = re.sub(r"non.?negative", "zero", self._prose)
        return word in re.findall(r"\w+", said)

    def documented_calls(self) -> Iterator[Call]:
        """Those with literal arguments, in examples or in prose."""
        name = self._function.qualname
        text = self._function.docstring
        for start in re.finditer(rf"(?<![\w.]){re.escape(name)}\(", text):
            line = text[start.start() :].partition("\n")[0][:_LONGEST_CALL]
            if call := _literal_call_starting(line):
                yield Call((), ast.unparse(call))

    def annotated_call(self) -> Call | None:
        """For a plain function whose required parameters all have simple annotations."""
        function = self._function
        arguments = function.node.args
        parameters = [*arguments.posonlyargs, *arguments.args]
        required = parameters[: len(parameters) - len(arguments.defaults)]
        samples = [_sample(each.annotation) for each in required]
        requires_a_keyword = None in arguments.kw_defaults
        if function.parents or requires_a_keyword or not (samples and all(samples)):
            return None
        return Call((), f"{function.name}({', '.join(samples)})")

    def other_arguments(self) -> Iterator[tuple[str, str]]:
        """Parameters, each with a value that its default or its annotation offers."""
        arguments = self._function.node.args
        defaults: dict[ast.arg, ast.expr | None] = {}
        defaults.update(zip(reversed(arguments.args), reversed(arguments.defaults), strict=False))
        defaults.update(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
        for parameter in (*arguments.args, *arguments.kwonlyargs):
            for value in _values_offered(parameter.annotation, defaults.get(parameter)):
                yield parameter.arg, value


def _values_offered(annotation: ast.expr | None, default: ast.expr | None) -> Iterator[str]:
    match default:
        case ast.Constant(value=bool(value)):
            yield repr(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield repr(value + 1)
        case ast.Constant(value=None) if _sample(annotation):
            yield _sample(annotation)
    if annotation is None:
        return
    written = ast.unparse(annotation)
    if "Literal[" in written:
        constants = (node for node in ast.walk(annotation) if isinstance(node, ast.Constant))
        yield from map(ast.unparse, constants)
    elif default is None and re.search(r"^(\w+\.)?Optional\[|\| None$", written):
        yield "None"


def _constants_in(tree: ast.AST) -> list[object]:
    """Without those in a `raise`, since an error's message is no input."""
    raises = (node for node in ast.walk(tree) if isinstance(node, ast.Raise))
    raised = {part for statement in raises for part in ast.walk(statement)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [node.value for node in constants if node not in raised]


def _literal_call_starting(line: str) -> ast.Call | None:
    """Prose may follow it, so each closing bracket is tried as its end."""
    for bracket in re.finditer(r"\)", line):
        try:
            statement = parse(line[: bracket.end()]).body[0]
            call = getattr(statement, "value", None)
            if not isinstance(call, ast.Call) or not arguments_of(call):
                return None
            for _, argument in arguments_of(call):
                ast.literal_eval(argument)
        except (ValueError, TypeError, SyntaxError):
            continue
        return call
    return None


def _sample(annotation: ast.expr | None) -> str:
    match annotation:
        case ast.Name(id=name):
            return _SAMPLES.get(name, "")
        case ast.BinOp(left=left) | ast.Subscript(value=ast.Name(id="Optional"), slice=left):
            return _sample(left)
        case ast.Subscript(value=ast.Name(id=name), slice=item) if name in _LISTS and _sample(item):
            return f"[{_sample(item)}, {_sample(item)}]"
    return ""
