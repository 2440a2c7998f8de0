"""Making one body out of a definition in a chat reply, and the code around it that it needs."""

import ast
import re
import symtable
import sys
from collections.abc import Iterator, Sequence

from lsr.source.function import Def, Function, ScopeNode, decorator_names
from lsr.source.imports import bound_in, names_offered_by, variables_in
from lsr.source.lines import reindent
from lsr.source.members import with_members
from lsr.source.names import Names
from lsr.source.snippets import Snippet, defined_by, text_of
from lsr.source.text import parse, quietly

_RECEIVERS = ("self", "cls")
# These say how a function is called, which is for the stub to decide.
_WAYS_OF_CALLING = {"staticmethod", "classmethod", "property", "override"}
_GLOBAL = re.compile(r"^(\s*)global (.+)", re.MULTILINE)


def adopted(definition: Function, home: Snippet, snippets: Sequence[Snippet], names: Names) -> str:
    """`home` is the one of the reply's snippets that holds the definition."""
    stub = names.function
    surroundings = _Surroundings(home, snippets, definition.name, names)
    if (aliases := _aliases(definition, stub)) is not None:
        body = with_members(aliases + definition.body, definition, snippets, stub)
        needs = surroundings.needed_by(body)
        if not _clashes(needs, body, stub):
            return needs + body
    body = with_members(_called_inside(definition, home, stub), definition, snippets, stub)
    whole = surroundings.needed_by(body) + body
    own = set(bound_in(parse(whole), enter_scopes=False))
    return _GLOBAL.sub(
        lambda found: f"{found[1]}nonlocal {found[2]}" if _is_own(found[2], own) else found[0],
        whole,
    )


def _is_own(declared: str, own: set[str]) -> bool:
    return own.issuperset(re.findall(r"\w+", declared.partition("#")[0]))


def _aliases(definition: Function, stub: Function) -> str | None:
    """A line for the parameters that the model has renamed. None if that would not be enough."""
    theirs = _parameters(definition.node)
    ours = _parameters(stub.node)
    used = variables_in(parse(definition.body))
    new_decorators = set(decorator_names(definition.node)) - set(decorator_names(stub.node))
    if new_decorators - _WAYS_OF_CALLING or definition.name in used - {stub.name}:
        return None
    has_a_class_of_its_own = definition.owner and not stub.owner and _is_a_method(definition.node)
    if has_a_class_of_its_own and theirs.pop(0) in used:
        return None
    if set(theirs) <= set(ours):
        return ""
    if len(theirs) != len(ours):
        return None
    renamed = {old: new for old, new in zip(theirs, ours, strict=True) if old != new}
    return f"{', '.join(renamed)} = {', '.join(renamed.values())}\n"


def _parameters(node: Def) -> list[str]:
    arguments = node.args
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
    every += [*arguments.kwonlyargs, arguments.kwarg]
    return [each.arg for each in every if each]


def _is_a_method(node: Def) -> bool:
    return any(first in _RECEIVERS for first in _parameters(node)[:1])


def _called_inside(definition: Function, home: Snippet, stub: Function) -> str:
    """The reply's function as it stands, with its decorators and its own parameters, and a call."""
    callee = definition.name
    text = text_of(definition.node, definition.module.index)
    if definition.owner and not stub.owner:
        callee = f"{definition.owner.name}().{definition.name}"
        text = home.text
    text = re.sub(rf"\A@({'|'.join(_WAYS_OF_CALLING)})\n", "", text)
    given = stub.node.args
    arguments = [each.arg for each in (*given.posonlyargs, *given.args)]
    if given.vararg:
        arguments.append(f"*{given.vararg.arg}")
    arguments += [f"{each.arg}={each.arg}" for each in given.kwonlyargs]
    if given.kwarg:
        arguments.append(f"**{given.kwarg.arg}")
    waits = "await " if isinstance(definition.node, ast.AsyncFunctionDef) else ""
    return f"{text}\nreturn {waits}{callee}({', '.join(arguments)})\n"


class _Surroundings:
    """The reply's statements beside the definition."""

    def __init__(self, home: Snippet, snippets: Sequence[Snippet], name: str, names: Names) -> None:
        self._block = home.block
        self._names = names
        self._above = snippets[: snippets.index(home)]
        self._others = [each for each in snippets if not _is_about(each, name)]
        module = names.function.module
        self._in_the_file = {*bound_in(module.tree, enter_scopes=False), *names.globals}

    def needed_by(self, body: str) -> str:
        """The code that has to stand above the body."""
        chosen: set[Snippet] = set()
        imports: set[str] = set()
        pending = _globals_of(body) - set(_parameters(self._names.function.node))
        seen = set(pending)
        while pending:
            name = pending.pop()
            for snippet in self._giving(name):
                if line := _import_of(name, snippet):
                    imports.add(line)
                else:
                    chosen.add(snippet)
                    pending |= _globals_of(snippet.text) - seen
                    seen |= pending
        code = [_set_apart(each) for each in self._others if each in chosen]
        return "".join([*sorted(imports), *code])

    def _giving(self, name: str) -> list[Snippet]:
        """A reply may have several versions. The one in the same fence counts, or the nearest."""
        found = [each for each in self._others if self._gives(each, name)]
        blocks = {each.block for each in found}
        block = min(blocks, key=lambda at: (at > self._block, abs(at - self._block)), default=0)
        return [each for each in found if each.block == block]

    def _gives(self, snippet: Snippet, name: str) -> bool:
        """What the project has is not written again, and the model only guesses where that is."""
        line = _import_of(name, snippet)
        if line and line.split()[1].partition(".")[0] in sys.stdlib_module_names:
            return not (line.startswith("from") and name in self._defined_in_the_file)
        is_known = name in self._names.importable and bool(line or _is_a_class(snippet))
        if is_known or name in self._in_the_file:
            return False
        is_filled = snippet in self._above and name in _changed_by(snippet.node)
        return bool(line) or is_filled or name in defined_by(snippet.node)

    @property
    def _defined_in_the_file(self) -> set[str]:
        statements = self._names.function.module.tree.body
        return {each.name for each in statements if isinstance(each, ScopeNode)}


def _is_about(snippet: Snippet, name: str) -> bool:
    """Whether it is a version of the function, or an example of its use."""
    if isinstance(snippet.node, ScopeNode):
        return snippet.node.name == name
    return bool(variables_in(snippet.tree) & {name, "__name__", "self"})


def _is_a_class(snippet: Snippet) -> bool:
    return isinstance(snippet.node, ast.ClassDef)


def _set_apart(snippet: Snippet) -> str:
    return f"{snippet.text}\n" if isinstance(snippet.node, ScopeNode) else snippet.text


def _changed_by(node: ast.stmt) -> Iterator[str]:
    """As in `table[key] = value` and `table.add(value)`."""
    for each in [] if isinstance(node, ScopeNode) else ast.walk(node):
        match each:
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                yield name
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name)))):
                yield name


def _import_of(name: str, snippet: Snippet) -> str:
    """A line that imports this name alone, or "" if the snippet does not import it."""
    for node in snippet.tree.body:
        if isinstance(node, ast.Import):
            start = ""
        elif isinstance(node, ast.ImportFrom):
            start = f"from {'.' * node.level}{node.module or ''} "
            if node.names[0].name == "*" and name in names_offered_by(node.module or ""):
                return f"{start}import {name}\n"
        else:
            continue
        for alias in node.names:
            if name == (alias.asname or alias.name.partition(".")[0]):
                return f"{start}import {ast.unparse(alias)}\n"
    return ""


def _globals_of(code: str) -> set[str]:
    """The names that it would look up in the module, as the body of a function."""
    try:
        with quietly():
            module = symtable.symtable(f"async def f():\n{reindent(code, ' ')} 0", "", "exec")
    except SyntaxError:
        return variables_in(parse(code))
    found = set()
    tables = module.get_children()
    while tables:
        table = tables.pop()
        found |= {each.get_name() for each in table.get_symbols() if each.is_global()}
        tables += table.get_children()
    return found


def _clashes(needs: str, body: str, stub: Function) -> bool:
    """Whether a name would change its meaning if both shared one scope."""
    if not needs:
        return False
    given = set(bound_in(parse(needs), enter_scopes=False))
    local = {*bound_in(parse(body), enter_scopes=False), *_parameters(stub.node)}
    declared = [names for _, names in _GLOBAL.findall(needs + body)]
    return bool((given | _globals_of(needs)) & local) or any(_is_own(n, given) for n in declared)
