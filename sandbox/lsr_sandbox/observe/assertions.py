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
    if len(call.args) < count:
        return statement
    return ast.Expr(ast.Call(call.func, call.args[:count], []))


def as_text(statement: ast.stmt) -> str:
    """Such as `assert f(2) == 4`, or `f(-1) raises ValueError('negative')`."""
    statement = without_message(statement)
    if expecting := expecting_an_error(statement):
        return _as_an_error(statement, expecting)
    call = asserting_call(statement)
    meaning = _MEANINGS.get(name_of(call), "") if call else ""
    if call and meaning and meaning.count("{}") == len(call.args):
        return "assert " + meaning.format(*map(ast.unparse, call.args))
    return ast.unparse(ast.fix_missing_locations(statement))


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
    return f"{doing} raises {ast.unparse(kind)}{message}"
