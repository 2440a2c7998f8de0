"""The words that the model reads. Every strategy starts from the same first prompt.

The model's process imports this module too, so it imports little.
"""

from dataclasses import dataclass

from lsr.core.protocols import Chat, Feedback

_SYSTEM = "You are an expert Python programmer."
_FENCE = "```python\n"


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

    def conversation(self, feedback: Feedback | None) -> tuple[Chat, str]:
        """The turns so far, and the start of the answer, which ends where the body begins.

        Feedback only adds to the end of the first prompt, so that the rest is not read again.
        """
        answer = _FENCE + self.preamble + self.signature
        if feedback is None:
            return _asking(self._task), answer
        if feedback.text is None:
            return _asking(f"{self._task}\n{feedback.failure}"), answer
        chat = _asking(self._task)
        chat.append({"role": "assistant", "content": f"{answer}{feedback.text}```"})
        chat.append({"role": "user", "content": f"That is wrong:\n{feedback.failure}\nFix it."})
        return chat, answer

    @property
    def _task(self) -> str:
        """What changes least comes first, so it stays cached for a neighbour or a changed test."""
        code = f"{_FENCE}{self.background.rstrip()}\n```\n" if self.background else ""
        words = f"{self.docstring}\n\n" if self.docstring else ""
        task = f"{code}{words}Implement `{self.name}`."
        if self.tests:
            task += " It must pass these tests:\n" + "\n".join(self.tests)
        return task

    def transcript(self) -> str:
        """The first prompt for a person to read, without a model's chat template."""
        chat, answer = self.conversation(None)
        turns = [*chat, {"role": "assistant", "content": answer}]
        return "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in turns)


def _asking(task: str) -> Chat:
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": task}]
