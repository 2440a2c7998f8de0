"""Reasons, other than the function's body, for which a relevant test cannot pass."""

import re
from collections.abc import Iterable
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.paths import user_config_file
from lsr.source.function import Function, Module
from lsr.workspace.index import Index
from lsr.workspace.outline import names_in
from lsr_sandbox.messages import Failure

_REFUSALS = {
    "write": "The sandbox refused a write; if the test needs it, list the folder in `allow_write`",
    "read": "The sandbox refused a read; if the test needs it, list the folder in `allow_read`",
    "network": "The sandbox blocks the network; if the test needs it, set `allow_network`",
    "env": "The sandbox hides environment variables; if this is one, list it in `allow_env`",
}


def explained(failure: Failure) -> str:
    """A failure's message, and the setting to change if confinement caused it."""
    hint = _REFUSALS.get(failure.get("refusal", ""))
    if names := ", ".join(failure.get("variables", [])[:5]):
        hint = f"The tests asked for {names}, which the sandbox hides; if needed, use `allow_env`"
    message = str(failure.get("message", ""))
    return f"{message.rstrip('.')}. {hint} in {user_config_file()}." if hint else message


def blocker(what: str, failure: Failure, python: Path) -> LsrError:
    message = explained(failure).rstrip(".")
    if failure.get("refusal"):
        return LsrError(f"{what}: {message}")
    lacks = re.search(
        r"No module named|not found|not installed|unrecognized|plugin|not natively", message
    )
    remedy = f"install what is missing for {python}" if lacks else "fix that first"
    return LsrError(f"{what} ({message})", f"{remedy}, or leave it out", "blocked-test")


def other_stubs(
    index: Index, target: Path, function: Function, keys: Iterable[str]
) -> list[LsrError]:
    """Tests that also call an unwritten neighbour, which the tripwire hides by firing first."""
    keys = set(keys)
    found = []
    for path in sorted({index.workspace.root / key.partition("::")[0] for key in keys}):
        # A name that is defined twice is probably overridden.
        defined = re.findall(
            r"\bdef (\w+)", function.module.text + index.text(path) * (path != target)
        )
        neighbours = _neighbours(index, path, target, function)
        stubs = [each for each in neighbours if _blocks(each) and defined.count(each.name) < 2]
        for key, node in index.tests_in(path) if stubs else ():
            names = names_in(node)
            if key not in keys or re.search("(?i)mock|patch|NotImplemented", " ".join(names)):
                continue
            found += [
                LsrError(
                    f"{key} also calls {stub.qualname}, which is a stub too",
                    "write that first, or leave the test out",
                    "blocked-test",
                )
                for stub in stubs
                if stub.name in names
            ]
    return found


def _blocks(stub: Function) -> bool:
    """A bare `pass` may be a deliberate no-op, unless the function promises a value."""
    returns = getattr(stub.node.returns, "value", stub.node.returns) is not None
    promises = returns or re.match(r"(?i)returns?\b", stub.docstring)
    raises_other = "raise" in stub.body and "NotImplemented" not in stub.body
    return stub.awaits_body and not raises_other and bool(promises or stub.body.strip() != "pass")


def _neighbours(index: Index, test_file: Path, target: Path, function: Function) -> list[Function]:
    siblings = [
        each
        for each in function.module.functions
        if each.qualname != function.qualname and each.parents in ((), function.parents)
    ]
    tree = index.workspace.tree(test_file)
    for node in tree.body if tree else []:
        if module := getattr(node, "module", None):
            sources = index.resolve(module, getattr(node, "level", 0), test_file)
            for path in {each.resolve() for each in sources} - {target}:
                try:
                    functions = Module(index.text(path), path.name).functions
                except LsrError:
                    continue
                siblings += [each for each in functions if each.qualname in names_in(node)]
    return siblings
