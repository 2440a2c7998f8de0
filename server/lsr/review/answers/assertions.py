"""An expectation as the lines of a test function."""

import re
from typing import Literal

from lsr.review.answers.expectation import Expectation, as_an_operand, is_float
from lsr.review.naming import Naming

Style = Literal["pytest", "unittest", "plain"]
_SINGLETONS = ("None", "True", "False")
_TOOLS = dict.fromkeys(["pytest", "unittest", "math", "numpy", "pandas"], "")
_EXPECTS_AN_ERROR: dict[Style, str] = {
    "pytest": "pytest.raises",
    "unittest": "self.assertRaises",
    "plain": "unittest.TestCase().assertRaises",
}
# Below this, the test tools' absolute tolerances would let a wrong value through.
_TINY = 1e-3


def assertion_lines(wanted: Expectation, naming: Naming, style: Style) -> list[str]:
    *before, actual = wanted.statements
    expected = wanted.value_as_code
    if wanted.claim == "raises":
        expected = f"{_EXPECTS_AN_ERROR[style]}({expected})"
    elif wanted.claim == "prints":
        actual = f"repr({actual})"
    template = _template(wanted, style)
    if tool := re.search(r"pytest|math|numpy|pandas", template):
        [spelling] = naming.respelled([tool[0]], _TOOLS)
        template = template.replace(tool[0], spelling)
    origins = {**_TOOLS, **wanted.origins}
    *before, actual, expected = naming.respelled([*before, actual, expected], origins)
    if template.startswith("assert"):
        actual = as_an_operand(actual)
        expected = as_an_operand(expected)
    return [*before, *template.format(actual=actual, expected=expected).split("\n")]


def _template(wanted: Expectation, style: Style) -> str:
    match wanted.claim:
        case "returns":
            return "{actual}"
        case "raises":
            return "with {expected}:\n    {actual}"
        case "differs":
            return _inequality(wanted.value, style)
    if wanted.comparer:
        return wanted.comparer + "({actual}, {expected})"
    if wanted.is_nan:
        return (
            "self.assertTrue(math.isnan({actual}))"
            if style == "unittest"
            else "assert math.isnan({actual})"
        )
    if is_float(wanted.value_as_code):
        return _closeness(float(wanted.value), style)
    return _equality(wanted.value_as_code, style)


def _equality(value: str, style: Style) -> str:
    if style == "unittest":
        if value in _SINGLETONS:
            return "self.assertIs({actual}, {expected})"
        return "self.assertEqual({actual}, {expected})"
    if value in _SINGLETONS:
        return "assert {actual} is {expected}"
    return "assert {actual} == {expected}"


def _inequality(value: str, style: Style) -> str:
    if style == "unittest":
        return "self.assertNotEqual({actual}, {expected})"
    if value in _SINGLETONS:
        return "assert {actual} is not {expected}"
    return "assert {actual} != {expected}"


def _closeness(value: float, style: Style) -> str:
    is_tiny = 0 < abs(value) < _TINY
    if style == "unittest":
        if is_tiny:
            return "self.assertTrue(math.isclose({actual}, {expected}))"
        return "self.assertAlmostEqual({actual}, {expected})"
    if style == "pytest" and not is_tiny:
        return "assert {actual} == pytest.approx({expected})"
    return "assert math.isclose({actual}, {expected})"
