"""Following one function while the user edits around it."""

from dataclasses import dataclass

from lsr.api.files import FunctionText
from lsr.lsp.documents import Document


@dataclass(frozen=True)
class Anchor:
    """A function as it once was. Each search for it gives None while the text does not parse."""

    uri: str
    function: FunctionText

    @property
    def name(self) -> str:
        return self.function.name

    def has_heading_of(self, other: "Anchor") -> bool:
        def heading(anchor: Anchor) -> tuple[str, str, int, str]:
            function = anchor.function
            return anchor.uri, function.name, function.namesakes_above, function.heading

        return heading(self) == heading(other)

    def find(self, document: Document | None) -> FunctionText | None:
        """The function, if it is unchanged."""
        now = self.find_with_any_body(document)
        return now if now and now.whole == self.function.whole else None

    def find_with_any_body(self, document: Document | None) -> FunctionText | None:
        now = self.find_by_name(document)
        return now if now and now.heading == self.function.heading else None

    def find_by_name(self, document: Document | None) -> FunctionText | None:
        if document is None or document.source is None:
            return None
        namesakes = document.source.functions_named(self.name)
        place = self.function.namesakes_above
        return namesakes[place] if place < len(namesakes) else None
