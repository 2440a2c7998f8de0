"""What a target names: one function, a class or a file of them, or tests."""

import ast
from collections.abc import Mapping
from pathlib import Path

from lsr.session.target import Target, module_of
from lsr.source.function import Function, Module
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index


def names_one_function(target: Target, buffers: Mapping[Path, str]) -> bool:
    """And not a folder, a file, a class or a test."""
    if holds_functions(target, buffers):
        return False
    return not id_of_tests(Index(Workspace(target.root, buffers)), target)


def holds_functions(target: Target, buffers: Mapping[Path, str]) -> bool:
    """Whether it is a folder, a file or a class."""
    return target.locator == "" or is_class(target, module_of(target, buffers))


def is_class(target: Target, module: Module) -> bool:
    scopes = {each.qualname.rpartition(".")[0] for each in module.functions}
    scopes |= {node.name for node in module.tree.body if isinstance(node, ast.ClassDef)}
    is_function = any(each.qualname == target.locator for each in module.functions)
    return not is_function and target.locator in scopes


def outermost_function(target: Target, module: Module | None) -> Function | None:
    """A parametrized case stands for its whole test."""
    locator = target.locator
    if not (module and locator):
        return None
    for function in module.functions:
        if isinstance(locator, int) and function.first_line <= locator <= function.last_line:
            return function
        if isinstance(locator, str) and function.qualname == locator.partition("[")[0]:
            return function
    return None


def id_of_tests(index: Index, target: Target) -> str:
    """The id of a test, or of a class, a file or a folder of them; or ""."""
    name = index.workspace.relative(target.path)
    module = index.workspace.module(target.path)
    if target.path.is_dir():
        has_code = any(path.is_relative_to(target.path) for path in index.code_files)
        has_tests = any(path.is_relative_to(target.path) for path in index.test_files)
        return name if has_tests and not has_code else ""
    if index.is_code(target.path) or not (module and index.is_test_file(target.path)):
        return ""
    if function := outermost_function(target, module):
        is_test = function.name.startswith("test")
        return f"{name}::{function.qualname.replace('.', '::')}" if is_test else ""
    if isinstance(target.locator, str) and target.locator and is_class(target, module):
        return f"{name}::{target.locator.replace('.', '::')}"
    return name if target.locator == "" else ""
