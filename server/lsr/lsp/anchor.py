"""Following one function while the user edits around it."""

from dataclasses import dataclass, replace

from lsr.api.editing import Function
from lsr.lsp.documents import Document


def _text(function: Function, end: int) -> str:
    return function.module.text[function.module.index.starts[function.first_line - 1] : end]


@dataclass(frozen=True)
class Anchor:
    uri: str
    name: str
    namesakes_above: int
    heading: str  # The decorators, signature and docstring.
    whole: str

    @classmethod
    def to(cls, uri: str, function: Function) -> "Anchor":
        start, end = function.span
        namesakes = [f for f in function.module.functions if f.qualname == function.qualname]
        above = namesakes.index(function)
        return cls(uri, function.qualname, above, _text(function, start), _text(function, end))

    def has_heading_of(self, other: "Anchor") -> bool:
        return replace(self, whole="") == replace(other, whole="")

    def find(
        self, document: Document | None, any_body: bool = False, any_heading: bool = False
    ) -> Function | None:
        """The function, if it is still there unchanged and the document parses."""
        functions = document.module.functions if document and document.module else []
        for function in (each for each in functions if each.qualname == self.name):
            now = Anchor.to(self.uri, function)
            is_in_place = any_heading and now.namesakes_above == self.namesakes_above
            if now == self or is_in_place or (any_body and now.has_heading_of(self)):
                return function
        return None
