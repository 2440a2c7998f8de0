"""What a function's docstring, annotations and code suggest about its inputs."""

import ast
import datetime
import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lsr.review.examples.calls import Call, name_called
from lsr.review.examples.uses import Terms, Uses
from lsr.source.function import Function, decorator_names
from lsr.source.text import parse

# By name, the number or the text of each constant, or those in its table.
Constants = Mapping[str, Sequence[float | str]]

_SAMPLES = {"int": "3", "float": "1.5", "str": "'red fox'", "bool": "True", "bytes": "b'ab'"}
_LISTS = ("list", "List", "Sequence", "Iterable", "Collection")
_NUMBER = re.compile(r"(?<![\w.-])-?\d{1,9}(\.\d+)?(?!\w|\.\d)")
_SPEAKS_OF_A_BOUND = re.compile(
    r"\b(range|least|most|over|under|above|below|than|up to|between|from|limit\w*|or (more|less)"
    r"|max\w*|min\w*|exceed\w*|cap\w*|until|beyond|within)\b|[<>]|\d to \d"
)
_QUOTED = re.compile(r"(?<!\w)([\"'`])(?P<text>[^\"'`]{1,20})\1(?!\w)")
_AN_EXAMPLE = re.compile(r"(?im)(such as|e\.g\.|example|\w\(|\b(in|out)put:).*?(\.\s|$)")
_SEEKING_METHODS = ("startswith", "endswith", "removeprefix", "removesuffix", "replace", "split")
_MOST_BOUNDS = 8
_UNITS = ("minute", "hour", "day", "week")
_LONGEST_SPAN = 1000


class Hints:
    def __init__(self, function: Function, body: str, constants: Constants | None = None) -> None:
        self.function = function
        self._body = body
        self._tree = parse(body)
        self._constants = constants or {}
        prose, _, _ = function.docstring.partition(">>>")
        self._rules = _AN_EXAMPLE.sub("", prose)
        self._prose = f"{function.name.replace('_', ' ')}. {self._rules}".lower()
        self._quoted = [found["text"] for found in _QUOTED.finditer(prose)]
        self.uses = Uses(self._tree, self._parameters_of(self.subject))
        self.says = functools.cache(self._says)
        self.does = functools.cache(self._does)
        self.bounds_of = functools.cache(self._bounds_of)
        self.parameters_of = functools.cache(self._parameters_of)

    @property
    def subject(self) -> str:
        """The name by which the function is called."""
        function = self.function
        return (
            function.owner.name if function.name == "__init__" and function.owner else function.name
        )

    def _says(self, words: str) -> bool:
        """Whether the function's name or docstring has a word that starts as this pattern does."""
        return bool(re.search(rf"\b({words})", self._prose))

    def _does(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._body))

    def _bounds_of(self, name: str) -> dict[float, bool]:
        """The numbers at which something may change, and whether it is likely to for this name."""
        found: dict[float, bool] = {}
        for terms in self.uses.comparisons:
            for number in self._numbers_among(terms):
                found[number] = found.get(number, False) or name in terms
        for terms in self.uses.arithmetic:
            for number in self._numbers_among(terms):
                found.setdefault(number, False)
        for sentence in re.split(r"\.\s|\n\n", self._prose):
            if _SPEAKS_OF_A_BOUND.search(sentence):
                found |= {float(each[0]): True for each in _NUMBER.finditer(sentence)}
        for values in self._constants.values():
            for value in values:
                if not isinstance(value, str):
                    found.setdefault(value, False)
        likeliest = sorted(found, key=lambda number: (not found[number], number))[:_MOST_BOUNDS]
        return {number: found[number] for number in likeliest}

    def _numbers_among(self, terms: Terms) -> Iterator[float]:
        for term in terms:
            values = self._constants.get(term, ()) if isinstance(term, str) else [term]
            yield from (value for value in values if not isinstance(value, str))

    @functools.cached_property
    def spans(self) -> dict[datetime.timedelta, str]:
        """The lengths of time that the docstring, the body or a constant names, in words."""
        found = {}
        for unit in _UNITS:
            for number in self._counts_of(unit):
                if 1 < number < _LONGEST_SPAN:
                    found[datetime.timedelta(**{f"{unit}s": number})] = f"{number:g} {unit}s"
        return found

    def _counts_of(self, unit: str) -> Iterator[float]:
        yield from map(int, re.findall(rf"\b(\d{{1,3}})[ -]{unit}", self._prose))
        yield from map(int, re.findall(rf"\b{unit}s=(\d{{1,3}})\b", self._body))
        yield from self._numbers_among({name for name in self._constants if unit in name.lower()})
        for terms in self.uses.comparisons:
            if any(f"{unit}s" in str(term) for term in terms):
                yield from self._numbers_among(terms)

    @functools.cached_property
    def tables(self) -> list[list[str]]:
        """Sets of texts of which an input may have to be one."""
        compared = defaultdict[str, list[object]](list)
        groups: list[Sequence[object]] = [*self._constants.values()]
        for node in (*ast.walk(self._tree), *ast.walk(self.function.node.args)):
            match node:
                case ast.Compare(
                    left=left, ops=[ast.Eq()], comparators=[ast.Constant(value=value)]
                ):
                    compared[ast.unparse(left)].append(value)
                case ast.MatchValue(value=ast.Constant(value=value)):
                    compared["match"].append(value)
                case ast.Dict(keys=items) | ast.Tuple(items) | ast.List(items) | ast.Set(items):
                    groups.append([getattr(item, "value", None) for item in items])
        groups += compared.values()
        groups.append([found["text"] for found in _QUOTED.finditer(self._rules)])
        texts = ([each for each in group if isinstance(each, str) and each] for group in groups)
        return [list(dict.fromkeys(table)) for table in texts if len(set(table)) > 1]

    @functools.cached_property
    def marks(self) -> list[str]:
        """Single signs, other than a space, that the docstring quotes or the body names."""
        named = [getattr(node, "value", None) for node in ast.walk(self._tree)]
        named += self._quoted
        signs = (each for each in named if isinstance(each, str) and len(each) == 1)
        return sorted({each for each in signs if not (each.isalnum() or each.isspace())})

    @functools.cached_property
    def fragments(self) -> list[str]:
        """The texts that the body looks for at the start or the end of another, or within it."""
        sought: list[ast.expr] = []
        for node in ast.walk(self._tree):
            match node:
                case ast.Call(args=[first, *_]) if name_called(node) in _SEEKING_METHODS:
                    sought += getattr(first, "elts", [first])
                case ast.Compare(left=left, ops=[ast.In() | ast.NotIn()]):
                    sought.append(left)
        texts = (getattr(node, "value", None) for node in sought)
        return sorted(
            {each for each in texts if isinstance(each, str) and each.strip()} - {*self.marks}
        )

    def _parameters_of(self, callee: str) -> list[str]:
        """Those that can be given by position, for a function or a class of this module."""
        function = self._function_called(callee)
        if function is None:
            return []
        arguments = function.node.args
        names = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
        is_bound = function.owner and "staticmethod" not in decorator_names(function.node)
        return names[1:] if is_bound else names

    def _function_called(self, callee: str) -> Function | None:
        if callee == self.subject:
            return self.function
        owner = self.function.qualname.rpartition(".")[0]
        by_name = self.function.module.by_name
        found = by_name.get(f"{owner}.{callee}") or by_name.get(f"{callee}.__init__")
        return found[-1] if found else None

    def annotation_of(self, name: str) -> str:
        """Of a parameter, or else of a field in this module; or ""."""
        return self._annotations.get(name, "")

    @functools.cached_property
    def _annotations(self) -> dict[str, str]:
        classes = (
            each for each in self.function.module.tree.body if isinstance(each, ast.ClassDef)
        )
        fields = (
            each for owner in classes for each in owner.body if isinstance(each, ast.AnnAssign)
        )
        found = {ast.unparse(field.target): ast.unparse(field.annotation) for field in fields}
        for node in ast.walk(self.function.node.args):
            if isinstance(node, ast.arg):
                found[node.arg] = ast.unparse(node.annotation) if node.annotation else ""
        return found

    def annotated_call(self) -> Call | None:
        """For a plain function whose required parameters all have simple annotations."""
        function = self.function
        arguments = function.node.args
        parameters = [*arguments.posonlyargs, *arguments.args]
        required = parameters[: len(parameters) - len(arguments.defaults)]
        samples = [sample_of(self.annotation_of(each.arg)) for each in required]
        requires_a_keyword = None in arguments.kw_defaults
        if function.parents or requires_a_keyword or not (samples and all(samples)):
            return None
        return Call((), f"{function.name}({', '.join(samples)})")


def sample_of(annotation: str) -> str:
    """Code for a value of this type, or ""."""
    inner = re.sub(r"^(?:\w+\.)?Optional\[(.*)]$|^(.*) \| None$", r"\1\2", annotation)
    container, _, item = inner.removesuffix("]").partition("[")
    if container in _LISTS and item in _SAMPLES:
        return f"[{_SAMPLES[item]}, {_SAMPLES[item]}]"
    return _SAMPLES.get(inner, "")
