"""An example, with what is needed to make a test of it."""

from dataclasses import dataclass, field, replace

from lsr.core.review import Example, in_words
from lsr.review.examples.calls import Call
from lsr.review.examples.evidence import Seen
from lsr.review.examples.sameness import distinct
from lsr.review.naming import Origins
from lsr_sandbox.messages import Gave


@dataclass(frozen=True)
class Row:
    call: Call
    expression: str  # The call, as it runs in the function's module.
    reason: str
    title: str = ""  # What is special about its input, such as "an empty list".
    # It is empty if the body has no outcome that can be shown.
    own: Gave = field(default_factory=Gave)
    # Other outcomes that may be the right one, and a remark on where the first comes from.
    others: tuple[Gave, ...] = ()
    remark: str = ""
    origins: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.call.refuse_unless_python()

    @property
    def example(self) -> Example:
        why = f"{self.reason}; {self.remark}" if self.remark else self.reason
        others = tuple(gave["text"] for gave in self.others)
        # After an error, there is no effect to show.
        call = replace(self.call, then="") if "error" in self.own else self.call
        return Example(self.expression, self.own.get("text", ""), why, call.shown, others)

    def with_outcomes(self, seen: Seen | None, origins: Origins) -> "Row":
        if seen is None:
            return replace(self, own={}, others=(), remark="")
        others = distinct(filter(None, [seen.documented, seen.before, *seen.others]))
        return replace(
            self, own=seen.own, others=others, remark=_remark_on(seen), origins={**origins}
        )

    def with_others_of(self, compared: "Row") -> "Row":
        others = distinct([*self.others, *compared.others])
        return replace(compared, others=others, remark=self.remark or compared.remark)


def _remark_on(seen: Seen) -> str:
    if seen.documented:
        return f"the docstring says {seen.documented['text']}, which contradicts the body"
    if seen.before:
        before = seen.before["text"]
        past = before.replace("raises", "raised", 1) if "error" in seen.before else f"gave {before}"
        return f"before this fix, it {past}"
    if seen.others:
        return f"another passing body {in_words(seen.others[0]['text'])}"
    return ""
