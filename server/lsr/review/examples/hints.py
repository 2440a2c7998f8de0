"""What a function's docstring, annotations and constants suggest as inputs."""

import ast
import contextlib
import re
from collections.abc import Iterator

from lsr.review.examples.calls import Call
from lsr.source.function import Function
from lsr.source.text import parse

_SAMPLES = {"int": "3", "float": "1.5", "str": "'ab cd'", "bool": "True", "bytes": "b'ab'"}
_LISTS = ("list", "List", "Sequence", "Iterable", "Collection")
_LONGEST_CALL = 300
_PATTERN = re.compile(r"\[.+]|\\\w|%\w|\.[*+]")
_QUOTED = re.compile(r"(?<!\w)([\"'`])(.{1,12}?)\1(?!\w)")


class Hints:
    def __init__(self, function: Function, body: str) -> None:
        self._function = function
        self._prose = function.docstring.split(">>>")[0].lower()
        tree = parse(body)
        # An error's message is no input.
        raised = {
            n for each in ast.walk(tree) if isinstance(each, ast.Raise) for n in ast.walk(each)
        }
        nodes = [n for n in (*ast.walk(tree), *ast.walk(function.node.args)) if n not in raised]
        values: list[object] = [node.value for node in nodes if isinstance(node, ast.Constant)]
        values += [found[2] for found in _QUOTED.finditer(function.docstring)]
        values += map(int, re.findall(r"(?<![\w.])\d{1,9}\b", self._prose))
        texts = {each for each in values if isinstance(each, str) and len(each) <= 12}
        self.texts = sorted(each for each in texts if not _PATTERN.search(each))
        self.numbers = sorted({each for each in values if type(each) is int and each > 1})
        self.marks = [each for each in self.texts if len(each) == 1]
        self.has_negatives = self.mentions("negative") or bool(re.search(r"< 0\b", body))
        self.has_case = "case" in self._prose

    def mentions(self, *words: str) -> bool:
        said = re.sub(r"non.?negative", "zero", self._prose)
        return not set(words).isdisjoint(re.findall(r"\w+", said))

    def documented_calls(self) -> Iterator[Call]:
        """Those with literal arguments, in examples or in prose."""
        name = self._function.qualname
        text = self._function.docstring
        for start in re.finditer(rf"(?<![\w.]){re.escape(name)}\(", text):
            line = text[start.start() :].partition("\n")[0][:_LONGEST_CALL]
            for end in re.finditer(r"\)", line):
                with contextlib.suppress(ValueError, TypeError, SyntaxError):
                    call = getattr(parse(line[: end.end()]).body[0], "value", None)
                    if isinstance(call, ast.Call) and (call.args or call.keywords):
                        for each in (*call.args, *(word.value for word in call.keywords)):
                            ast.literal_eval(each)
                        yield Call((), ast.unparse(call))
                    break

    def annotated_call(self) -> Call | None:
        """For a plain function whose required parameters all have simple annotations."""
        function = self._function
        arguments = self._function.node.args
        parameters = [*arguments.posonlyargs, *arguments.args]
        required = parameters[: len(parameters) - len(arguments.defaults)]
        samples = [_sample(each.annotation) for each in required]
        if function.parents or not (samples and all(samples)) or None in arguments.kw_defaults:
            return None
        return Call((), f"{function.name}({', '.join(samples)})")

    def other_arguments(self) -> Iterator[tuple[str, str]]:
        """Parameters, each with a value that its default or its annotation offers."""
        arguments = self._function.node.args
        defaults = dict(zip(arguments.args[::-1], arguments.defaults[::-1], strict=False))
        defaults |= {
            a: d for a, d in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if d
        }
        for parameter in (*arguments.args, *arguments.kwonlyargs):
            name = parameter.arg
            written = parameter.annotation
            match defaults.get(parameter):
                case ast.Constant(value=bool(value)):
                    yield name, repr(not value)
                case ast.Constant(value=int(value) | float(value)):
                    yield name, repr(value + 1)
                case ast.Constant(value=None) if _sample(written):
                    yield name, _sample(written)
            text = ast.unparse(written) if written else ""
            if "Literal[" in text and written:
                constants = (n for n in ast.walk(written) if isinstance(n, ast.Constant))
                yield from ((name, ast.unparse(each)) for each in constants)
            elif re.search(r"^(\w+\.)?Optional\[|\| None$", text) and parameter not in defaults:
                yield name, "None"


def _sample(annotation: ast.expr | None) -> str:
    match annotation:
        case ast.Name(id=name):
            return _SAMPLES.get(name, "")
        case ast.BinOp(left=left) | ast.Subscript(value=ast.Name(id="Optional"), slice=left):
            return _sample(left)
        case ast.Subscript(value=ast.Name(id=name), slice=item) if name in _LISTS and _sample(item):
            return f"[{_sample(item)}, {_sample(item)}]"
    return ""
