"""The words that the model reads. Every strategy starts from the same first prompt.

The model's process imports this module too, so it imports little.
"""

import re
from dataclasses import dataclass, field

from lsr.core.protocols import Chat, Feedback

_SYSTEM = "You are an expert Python programmer."
_FENCE = "```python\n"
_TELLING_START = 16
_STRING = re.compile(r"""(["'])(?:\\.|[^\\\n])*?\1""")
_WHERE_IT_GOES = (
    "\n\nWrite only the function. It goes in the file above, and can use all that is there."
)
_IN_A_CHAT = "Answer with the whole function in one code block. Keep this start:"


@dataclass(frozen=True)
class PromptContext:
    """What the model is told about one function."""

    name: str
    tests: tuple[str, ...]
    # The code just above the function: at least the headers of the scopes around it.
    preamble: str
    signature: str
    # Its words alone, without quotes or indentation.
    docstring: str
    indent: str
    # Imports, fields and helpers, with those that neighbouring functions share in front.
    background: str = ""
    # Values that no prompt may hold, whatever the tests have shown.
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def conversation(self, feedback: Feedback | None) -> tuple[Chat, str]:
        """The turns so far, and the start of the answer, which ends where the body begins.

        Feedback only adds to the end of the first prompt, so that the rest is not read again.
        """
        answer = _FENCE + self._with_masked_strings(self.preamble) + self.signature
        if feedback is None:
            return _asking(self._task), answer
        failure = self._without_secrets(feedback.failure)
        if feedback.text is None:
            return _asking(f"{self._task}\n{failure}"), answer
        chat = _asking(self._task)
        chat.append({"role": "assistant", "content": f"{answer}{feedback.text}```"})
        chat.append({"role": "user", "content": f"That is wrong:\n{failure}\nFix it."})
        return chat, answer

    def chat(self, feedback: Feedback | None) -> Chat:
        """The answer's start becomes part of the question. Some servers refuse a system turn."""
        _, answer = self.conversation(None)
        request = f"{_SYSTEM}\n\n{self._task}\n\n{_IN_A_CHAT}\n{answer}```"
        if feedback and feedback.text is None:
            request += f"\n{self._without_secrets(feedback.failure)}"
        (_system, _task, *later_turns), _ = self.conversation(feedback)
        return [{"role": "user", "content": request}, *later_turns]

    @property
    def _task(self) -> str:
        """What changes least comes first, so it stays cached for a neighbour or a changed test."""
        background = self._with_masked_strings(self.background).rstrip()
        code = f"{_FENCE}{background}\n```\n" if background else ""
        words = f"{self.docstring}\n\n" if self.docstring else ""
        task = f"{code}{words}Implement `{self.name}`."
        if self.tests:
            task += " It must pass these tests:\n" + self._without_secrets("\n".join(self.tests))
        return task + _WHERE_IT_GOES if self.background else task

    def _with_masked_strings(self, code: str) -> str:
        """Names stay, since a password may well be a word such as `postgres`."""
        return _STRING.sub(lambda string: self._without_secrets(string[0]), code)

    def _without_secrets(self, text: str) -> str:
        for secret in self.secrets:  # A long value may have lost its end.
            start = re.escape(secret[:_TELLING_START])
            text = re.sub(rf"{start}[^\s'\"]*", "SECRET", text.replace(secret, "SECRET"))
        return text

    def transcript(self) -> str:
        """The first prompt for a person to read, without a model's chat template."""
        chat, answer = self.conversation(None)
        turns = [*chat, {"role": "assistant", "content": answer}]
        return "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in turns)


def _asking(task: str) -> Chat:
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": task}]
