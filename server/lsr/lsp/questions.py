"""Examples for a client that knows only standard LSP: code actions, and a message to answer."""

import asyncio

from lsprotocol import types

from lsr.api import Answer, Example, Stopped
from lsr.lsp.display import without_links
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.proposal import Proposal

_ANSWERS: dict[str, Answer] = {"Right": "right", "Wrong": "wrong", "Does not matter": "skip"}
_ANYTHING_ELSE = "Anything but this"
_USUAL_ERRORS = ("raises ValueError", "raises TypeError")


def questions_at(proposal: Proposal | None, document: Document, line: int) -> list[types.Command]:
    """While the function on this line, from 1, has the body that the examples are of."""
    if not (proposal and proposal.anchor.uri == document.uri):
        return []
    function = proposal.anchor.find_by_name(document)
    if not (function and function.spans(line)):
        return []
    best = proposal.progress.best
    if not (best and best.verdict.is_pass and function.body == best.program.body):
        return []
    questions = proposal.search.last_review.questions
    return [_question(each.example) for each in questions if not each.answer]


def _question(example: Example) -> types.Command:
    title = f"{example.worded}. Is that right?"
    return types.Command(title, "lsr.answer", arguments=[{"call": example.call}])


async def ask(editor: Editor, example: Example) -> tuple[Answer, str]:
    """The answer, and for "wrong" the right outcome or "" for any other."""
    answer = _ANSWERS[await _choice(editor, f"{example.worded}.", list(_ANSWERS))]
    if answer != "wrong":
        return answer, ""
    outcomes = dict.fromkeys([*example.others, *_USUAL_ERRORS, _ANYTHING_ELSE])
    options = [each for each in outcomes if each != example.outcome]
    value = await _choice(editor, f"What should {example.shown} give?", options)
    return answer, "" if value == _ANYTHING_ELSE else value


async def _choice(editor: Editor, question: str, options: list[str]) -> str:
    items = [types.MessageActionItem(each) for each in options]
    params = types.ShowMessageRequestParams(types.MessageType.Info, without_links(question), items)
    chosen = await asyncio.shield(editor.server.window_show_message_request_async(params))
    if chosen is None or chosen.title not in options:
        raise Stopped
    return chosen.title
