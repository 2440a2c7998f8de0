"""The methods and constants that a chat reply adds to a class, moved into a method's body."""

import ast
import re
from collections.abc import Sequence

from lsr.source.function import Def, Function, is_placeholder
from lsr.source.helpers import with_helpers
from lsr.source.imports import bound_in
from lsr.source.snippets import Snippet, defined_by, text_of
from lsr.source.text import parse


def with_members(
    body: str, definition: Function, snippets: Sequence[Snippet], stub: Function
) -> str:
    """Those that it uses, and that the stub's own class lacks."""
    if not stub.owner:
        return body
    members = _members_of_the_reply(definition, snippets)
    for name in (*_attributes_in_the_file(stub), *bound_in(parse(body)), *bound_in(stub.node.args)):
        members.pop(name, None)
    if not members:
        return body
    use = re.compile(rf"\b(self|cls|{stub.owner.name})\.({'|'.join(members)})\b")

    def lacking(text: str) -> set[str]:
        return {name for _, name in use.findall(text)}

    def local(found: re.Match[str]) -> str:
        """`with_helpers` has seen to the plain calls of a method."""
        receiver, name = found.groups()
        member = members[name]
        is_bound = isinstance(parse(member).body[0], Def) and not member.startswith("@staticmethod")
        return f"{name}.__get__({receiver})" if is_bound else name

    return use.sub(local, with_helpers(body, members, lacking))


def _members_of_the_reply(definition: Function, snippets: Sequence[Snippet]) -> dict[str, str]:
    """A reply may leave the line with `class` out."""
    found = [(each.node, each.text) for each in snippets]
    for node in definition.owner.body if definition.owner else []:
        found.append((node, text_of(node, definition.module.index)))
    return {name: text for node, text in found if _is_whole(node) for name in defined_by(node)}


def _is_whole(node: ast.stmt) -> bool:
    """A bare annotation or an empty method only says again what the class has."""
    if isinstance(node, Def):
        return not is_placeholder(node.body)
    return isinstance(node, ast.Assign) or (isinstance(node, ast.AnnAssign) and bool(node.value))


def _attributes_in_the_file(stub: Function) -> set[str]:
    """Any of these may be the object's own, or inherited."""
    found: set[str] = set()
    for node in ast.walk(stub.module.tree):
        if isinstance(node, ast.ClassDef):
            found.update(bound_in(node, enter_scopes=False))
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            found.add(node.attr)
    return found
