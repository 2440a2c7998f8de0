"""The words that the model reads. Every strategy starts from the same first prompt.

The model's process imports this module too, so it imports little.
"""

import textwrap
from dataclasses import dataclass

from lsr.core.protocols import Chat, Feedback
from lsr.core.verdict import Verdict

_SYSTEM = "You are an expert Python programmer."
_FENCE = "```python\n"
_QUOTES = len('"""')
# How many characters of a failure the model is told.
_LONGEST_STATEMENT = 120
_LONGEST_REASON = 160
_LONGEST_REASON_ALONE = 200


@dataclass(frozen=True)
class PromptContext:
    """What the model is told about one function."""

    name: str
    tests: tuple[str, ...]
    # The code just above the function: at least the headers of the scopes around it.
    preamble: str
    signature: str
    docstring: str
    indent: str
    # Imports, fields and helpers, with those that neighbouring functions share in front.
    background: str = ""

    def conversation(self, feedback: Feedback | None) -> tuple[Chat, str]:
        """The turns so far, and the start of the answer, which ends where the body begins."""
        task = f"Implement `{self.name}`."
        # First, so that it stays cached for a neighbour, a changed test and a refinement.
        code = f"{_FENCE}{self.background.rstrip()}\n```\n" if self.background else ""
        if feedback and feedback.text is None:
            # Asked in the docstring's words, the model writes other and shorter bodies.
            words = self._words_of_the_docstring() or task
            chat = _asking(f"{code}{words}\n{feedback.failure}")
            return chat, _FENCE + self.preamble + self.signature
        if self.tests:
            task += " It must pass these tests:\n" + "\n".join(self.tests)
        chat = _asking(code + task)
        answer = _FENCE + self.preamble + self.signature + self.docstring
        if feedback is None:
            return chat, answer
        # The first prompt stays a prefix, so only the feedback has to be read.
        chat.append({"role": "assistant", "content": f"{answer}{feedback.text}```"})
        chat.append({"role": "user", "content": f"That is wrong: {feedback.failure}\nFix it."})
        return chat, _FENCE + self.signature

    def _words_of_the_docstring(self) -> str:
        quoted = textwrap.dedent(self.docstring).strip()
        return quoted[_QUOTES:-_QUOTES].strip()

    def describe_failure(self, verdict: Verdict) -> str:
        """The first failure, in few words: each one costs about as much as a written token."""
        if not verdict.failures:
            return verdict.objection or "write it another way."
        test = verdict.failures[0]
        why = f"it gave {test.actual}, expected {test.expected}" if test.actual else test.message
        if test.statement:
            return f"`{test.statement[:_LONGEST_STATEMENT]}` fails: {why[:_LONGEST_REASON]}"
        return why[:_LONGEST_REASON_ALONE]

    def transcript(self) -> str:
        """The first prompt for a person to read, without a model's chat template."""
        chat, answer = self.conversation(None)
        turns = [*chat, {"role": "assistant", "content": answer}]
        return "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in turns)


def _asking(task: str) -> Chat:
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": task}]
