"""What a test's statement asserts, in one spelling for pytest and unittest."""

from __future__ import annotations

import ast
import re

# For each of unittest's methods, the same as an expression of its first arguments.
_MEANINGS = {
    "assertEqual": "{} == {}",
    "assertListEqual": "{} == {}",
    "assertTupleEqual": "{} == {}",
    "assertSetEqual": "{} == {}",
    "assertDictEqual": "{} == {}",
    "assertSequenceEqual": "{} == {}",
    "assertMultiLineEqual": "{} == {}",
    "assertAlmostEqual": "{} == approx({})",
    "assertCountEqual": "sorted({}) == sorted({})",
    "assertNotEqual": "{} != {}",
    "assertIs": "{} is {}",
    "assertIsNot": "{} is not {}",
    "assertIn": "{} in {}",
    "assertNotIn": "{} not in {}",
    "assertLess": "{} < {}",
    "assertLessEqual": "{} <= {}",
    "assertGreater": "{} > {}",
    "assertGreaterEqual": "{} >= {}",
    "assertIsInstance": "isinstance({}, {})",
    "assertTrue": "{}",
    "assertFalse": "not {}",
    "assertIsNone": "{} is None",
    "assertIsNotNone": "{} is not None",
}
_RAISES = re.compile(r"raises|assertRaises\w*")
_IS_A_PATTERN = re.compile(r"[\\^$*+?\[\](){}|]")
_TEXT = r"""('[^']*'|"[^"]*")"""
_MESSAGE = r"(?:str\([\w.]+\)|[\w.]+\.args\[0\])"
_ASKS_FOR_THE_TEXT = re.compile(rf"assert (?:{_MESSAGE} == {_TEXT}|{_TEXT} (?:==|in) {_MESSAGE})")
_ASKS_FOR_THE_TYPE = re.compile(r"assert (type\([\w.]+\)|\w+\.type) (==|is) [\w.]+")


def name_of(call: ast.Call) -> str:
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def asserting_call(statement: ast.stmt) -> ast.Call | None:
    """Of `self.assertEqual(...)`, `assert_frame_equal(...)` and the like."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    return call if isinstance(call, ast.Call) and name_of(call).startswith("assert") else None


def expecting_an_error(statement: ast.stmt) -> ast.Call | None:
    """The call of `raises` or `assertRaises`, if the statement is one or opens with one."""
    if isinstance(statement, ast.With):
        calls = [item.context_expr for item in statement.items]
    else:
        calls = [statement.value] if isinstance(statement, ast.Expr) else []
    for call in calls:
        if isinstance(call, ast.Call) and call.args and _RAISES.fullmatch(name_of(call)):
            return call
    return None


def is_check(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assert):
        return True
    return bool(asserting_call(statement) or expecting_an_error(statement))


def without_message(statement: ast.stmt) -> ast.stmt:
    """What it would say on failing is long, and tells nothing more."""
    if isinstance(statement, ast.Assert):
        return ast.Assert(statement.test, None)
    call = asserting_call(statement)
    if call is None or name_of(call) not in _MEANINGS:
        return statement
    count = _MEANINGS[name_of(call)].count("{}")
    has_a_tolerance = "Almost" in name_of(call) and (
        len(call.args) > count or any(each.arg != "msg" for each in call.keywords)
    )
    if len(call.args) < count or has_a_tolerance:
        return statement
    return ast.Expr(ast.Call(call.func, call.args[:count], []))


def as_text(statement: ast.stmt) -> str:
    """Such as `assert f(2) == 4`, or `f(-1) raises ValueError('negative')`."""
    statement = without_message(statement)
    if expecting := expecting_an_error(statement):
        return _as_an_error(statement, expecting)
    call = asserting_call(statement)
    meaning = _MEANINGS.get(name_of(call), "") if call else ""
    if call and meaning and meaning.count("{}") == len(call.args) and not call.keywords:
        template = ast.parse("assert " + meaning.format("_0", "_1"))
        statement = _Filler(call.args).visit(template).body[0]
    return ast.unparse(ast.fix_missing_locations(statement))


class _Filler(ast.NodeTransformer):
    """Nodes, and not their texts, so that each gets the brackets that it needs."""

    def __init__(self, arguments: list[ast.expr]) -> None:
        self._by_name = {f"_{number}": each for number, each in enumerate(arguments)}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._by_name.get(node.id, node)


def required_text(check: str) -> str | None:
    """Of a check on a caught error: the message's literal, "" if it asks for the type, or None."""
    if found := _ASKS_FOR_THE_TEXT.fullmatch(check):
        return next(each for each in found.groups() if each)
    return "" if _ASKS_FOR_THE_TYPE.fullmatch(check) else None


def _as_an_error(statement: ast.stmt, expecting: ast.Call) -> str:
    kind, *rest = expecting.args
    texts = [each.value for each in expecting.keywords if each.arg == "match"]
    if rest and (isinstance(statement, ast.With) or "Regex" in name_of(expecting)):
        texts = [rest.pop(0)]
    if isinstance(statement, ast.With):
        doing = "; ".join(ast.unparse(ast.fix_missing_locations(each)) for each in statement.body)
    elif rest:
        doing = ast.unparse(ast.Call(rest[0], rest[1:], expecting.keywords))
    else:
        doing = "it"
    message = f"({ast.unparse(texts[0])})" if texts else ""
    pattern = getattr(texts[0], "value", None) if texts else None
    if isinstance(pattern, str) and _IS_A_PATTERN.search(pattern):
        message = f"(a message that matches the regular expression {pattern})"
    return f"{doing} raises {ast.unparse(kind)}{message}"
