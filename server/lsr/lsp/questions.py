"""Examples for a client that knows only standard LSP: code actions, and a message to answer."""

import asyncio
from typing import cast

from lsprotocol import types

from lsr.api import Answer, Example, Stopped
from lsr.lsp.display import without_links
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.proposal import Proposal

_ANSWERS = {"Right": "right", "Wrong": "wrong", "Does not matter": "skip"}
_ANYTHING_ELSE = "Anything but this"
_USUAL_ERRORS = ("raises ValueError", "raises TypeError")


def actions_for(proposal: Proposal | None, document: Document, line: int) -> list[types.Command]:
    """While the function has the body that the examples are of."""
    if not (proposal and proposal.reviewed and proposal.anchor.uri == document.uri):
        return []
    function = proposal.anchor.find(document, any_heading=True)
    if not (function and function.first_line <= line <= function.last_line):
        return []
    examples = proposal.review.examples if function.body == proposal.reviewed.program.body else ()
    return [
        types.Command(
            f"{each.worded}. Is that right?", "lsr.answer", arguments=[{"call": each.call}]
        )
        for each in examples
    ]


async def ask(editor: Editor, example: Example) -> tuple[Answer, str]:
    answer = _ANSWERS[await _choice(editor, f"{example.worded}.", list(_ANSWERS))]
    if answer != "wrong":
        return cast(Answer, answer), ""
    outcomes = dict.fromkeys([*example.others, *_USUAL_ERRORS, _ANYTHING_ELSE])
    options = [each for each in outcomes if each != example.outcome]
    value = await _choice(editor, f"What should {example.shown} give?", options)
    return "wrong", "" if value == _ANYTHING_ELSE else value


async def _choice(editor: Editor, question: str, options: list[str]) -> str:
    items = [types.MessageActionItem(each) for each in options]
    params = types.ShowMessageRequestParams(types.MessageType.Info, without_links(question), items)
    chosen = await asyncio.shield(editor.server.window_show_message_request_async(params))
    if chosen is None or chosen.title not in options:
        raise Stopped
    return chosen.title
