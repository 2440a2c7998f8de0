"""Compiles a test again, so that each of its statements reports as it runs."""

from __future__ import annotations

import ast
import inspect
import linecache
import re
import types

from lsr_sandbox.observe import assertions

# The builtins through which it reports: around a statement, and with each value that is compared.
STEP = "__lsr_step__"
OPERAND = "__lsr_operand__"
_ONLY_A_LABEL = re.compile(r"(self\.subTest|subtests\.test)\(")
_BLOCKS = (ast.For, ast.AsyncFor, ast.If, ast.With, ast.AsyncWith)
_LEFT_ALONE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Global, ast.Nonlocal)


def in_steps(code: types.CodeType) -> tuple[types.CodeType, list[ast.stmt]] | None:
    """The new code, and the statements by their numbers. None if it cannot be had from source."""
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    if code.co_freevars or not lines:
        return None
    source = "".join(inspect.getblock(lines))
    is_indented = source[0].isspace()
    module = ast.parse(f"if True:\n{source}" if is_indented else f"\n{source}")
    ast.increment_lineno(module, code.co_firstlineno - 2)
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef)
    test = next((node for node in ast.walk(module) if isinstance(node, definitions)), None)
    if test is None or test.name != code.co_name:
        return None
    statements: list[ast.stmt] = []
    test.body = _wrapped(test.body, statements)
    compiled = compile(ast.fix_missing_locations(module), code.co_filename, "exec")
    codes = (each for each in compiled.co_consts if isinstance(each, types.CodeType))
    return next(each for each in codes if each.co_name == test.name), statements


def operands_of(check: ast.stmt) -> list[ast.expr]:
    """The values that it compares, or the one that it asks about."""
    if call := assertions.asserting_call(check):
        return [each for each in call.args[:2] if not isinstance(each, ast.Starred)]
    if not isinstance(check, ast.Assert):
        return []
    if isinstance(check.test, ast.Compare):
        return [check.test.left, check.test.comparators[0]]
    return [check.test.operand if isinstance(check.test, ast.UnaryOp) else check.test]


def _wrapped(block: list[ast.stmt], statements: list[ast.stmt]) -> list[ast.stmt]:
    """A `while` or a `try` is one step, since it may count on an error to get out."""
    result: list[ast.stmt] = []
    for statement in block:
        if isinstance(statement, _BLOCKS) and not assertions.is_check(statement):
            header = _header_of(statement, statements)
            statement.body = header + _wrapped(statement.body, statements)
            if hasattr(statement, "orelse"):
                statement.orelse = _wrapped(statement.orelse, statements)
            result.append(statement)
        elif isinstance(statement, _LEFT_ALONE):
            result.append(statement)
        else:
            result.append(_step(statement, _reporting(statement), statements))
    return result


def _step(reported: ast.stmt, run: ast.stmt, statements: list[ast.stmt]) -> ast.stmt:
    step = _call(STEP, ast.Constant(len(statements)))
    statements.append(reported)
    return ast.copy_location(ast.With([ast.withitem(step, None)], [run]), reported)


def _header_of(block: ast.stmt, statements: list[ast.stmt]) -> list[ast.stmt]:
    """Steps that run nothing, and tell what the block's first line has done."""
    done: list[ast.stmt] = []
    if isinstance(block, (ast.For, ast.AsyncFor)):
        done.append(ast.Assign([block.target], ast.Constant(None)))
    for item in getattr(block, "items", ()):
        if not _ONLY_A_LABEL.match(ast.unparse(item.context_expr)):
            done.append(ast.Delete([]))  # Any statement that counts as having an effect.
    return [_step(ast.copy_location(each, block), ast.Pass(), statements) for each in done]


def _reporting(statement: ast.stmt) -> ast.stmt:
    """A copy whose operands are shown to the observer."""
    operands = operands_of(statement)

    def copied(part: object) -> object:
        if isinstance(part, list):
            return [copied(each) for each in part]
        if not isinstance(part, ast.AST):
            return part
        if any(part is each for each in operands):
            return _call(OPERAND, part)  # type: ignore[arg-type]
        fields = {name: copied(value) for name, value in ast.iter_fields(part)}
        return ast.copy_location(type(part)(**fields), part)

    return copied(statement) if operands else statement  # type: ignore[return-value]


def _call(name: str, argument: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), [argument], [])
