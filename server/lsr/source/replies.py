"""Finding a function's body in a chat reply, while that is being written and once it is whole."""

import ast
import re

from lsr.source.adopting import adopted
from lsr.source.function import Function, Module, ScopeNode, decorator_names, is_placeholder
from lsr.source.imports import variables_in
from lsr.source.lines import body_lines, colon_after, reindent, rows
from lsr.source.markup import without_marks
from lsr.source.names import Names
from lsr.source.snippets import FENCE, Snippet, snippets_in
from lsr.source.text import LineIndex, parse, with_unix_newlines
from lsr.source.thoughts import after_the_thought

_IS_A_TRIAL = re.compile(r"_?(test|main$|demo|example)")
_DOCSTRING = re.compile(r"\s*[rRuU]?('''|\"\"\")")
_GIVES_A_RESULT = re.compile(r"^\s*(return|yield|raise)\b|^\s*self\.", re.MULTILINE)


def bodies_in(reply: str, names: Names, *, ended: bool) -> list[str]:
    """Each with what it needs of the reply's other code, in the reply's order.

    Until the reply has `ended`, these are only the bodies that nothing further down could mend.
    """
    answer = _answer_in(reply)
    if not ended:
        answer = answer[: max((each.start() for each in FENCE.finditer(answer)), default=0)]
    snippets = list(snippets_in(answer))
    definitions = [each for snippet in snippets for each in _definitions(snippet, names.function)]
    bodies = [adopted(definition, home, snippets, names) for definition, home in definitions]
    if not ended:
        return [body for body in bodies if not names.lacking_in(body)]
    return bodies or _what_comes_nearest(answer, snippets, names)


def draft_in(reply: str, name: str) -> str:
    """The whole lines so far of the function's latest definition, unindented."""
    return _written_under_its_header(_answer_in(reply), name, ended=False)


def _answer_in(reply: str) -> str:
    return without_marks(after_the_thought(with_unix_newlines(reply)))


def _definitions(snippet: Snippet, function: Function) -> list[tuple[Function, Snippet]]:
    """At most one, which is more than the stub said again."""
    if f"def {function.name}" not in snippet.text:
        return []
    found = [each for each in _functions_in(snippet) if each.name == function.name]
    if function.owner:  # Another class may have a method of that name.
        others = {each.qualname for each in function.module.functions} - {function.qualname}
        found = [each for each in found if not (each.owner and each.qualname in others)]
    if len(function.namesakes) > 1:  # A property's getter is not its setter.
        kind = decorator_names(function.node)
        found = [each for each in found if decorator_names(each.node) in (kind, [])]
        place = function.role, function.identity.position
        found.sort(key=lambda each: (each.role, each.identity.position) != place)
    return [(each, snippet) for each in found[:1] if not is_placeholder(each.statements)]


def _functions_in(snippet: Snippet) -> list[Function]:
    return Module(snippet.text, "the reply").functions


def _what_comes_nearest(answer: str, snippets: list[Snippet], names: Names) -> list[str]:
    """Even a body that does not compile is worth having: feedback can then say why."""
    written = _written_under_its_header(answer, names.function.name, ended=True)
    if not _is_empty(written):
        return [written]
    blocks = re.split("(?:```|~~~).*\n?", answer)
    # Without fences there is one block, which may be prose.
    bare = [reindent(each) for each in blocks[1::2] or blocks if _is_a_bare_body(reindent(each))]
    return list(map(_without_its_docstring, bare[-1:])) or _under_another_name(snippets, names)


def _without_its_docstring(body: str) -> str:
    tree = parse(body)
    if ast.get_docstring(tree) is None:
        return body
    return body[LineIndex(body).end_of_last_line(tree.body[0]) :].lstrip("\n")


def _is_empty(body: str) -> bool:
    try:
        return is_placeholder(parse(body).body)
    except SyntaxError:
        return False


def _is_a_bare_body(text: str) -> bool:
    try:
        statements = parse(text).body
    except SyntaxError:
        return False
    own = (ast.unparse(each) for each in statements if not isinstance(each, ScopeNode))
    return any(map(_GIVES_A_RESULT.search, own)) and not is_placeholder(statements)


def _under_another_name(snippets: list[Snippet], names: Names) -> list[str]:
    """The one new function that no other calls."""
    known = {each.name for each in names.function.module.functions}
    new = [
        (function, snippet)
        for snippet in snippets
        for function in _functions_in(snippet)
        if not (function.is_nested or function.name in known or _IS_A_TRIAL.match(function.name))
    ]
    called = {name for each, _ in new for name in variables_in(each.node) - {each.name}}
    mains = [(each, snippet) for each, snippet in new if each.name not in called]
    return [adopted(each, snippet, snippets, names) for each, snippet in mains if len(mains) == 1]


def _written_under_its_header(answer: str, name: str, *, ended: bool) -> str:
    headers = list(re.finditer(rf"(?m)^([ \t]*)(?:async )?def {re.escape(name)}[(\[]", answer))
    if not headers:
        return ""
    _, _, below = answer[colon_after(answer, headers[-1].start()) :].partition("\n")
    indent = next((row.indent for row in rows(below) if row.starts_statement), "")
    if len(indent) <= len(headers[-1][1]):
        return ""
    lines, _ = body_lines(below, indent, ended=ended)
    if lines and _DOCSTRING.match(lines[0]):
        del lines[0]
    return reindent("".join(lines))
