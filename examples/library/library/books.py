from dataclasses import dataclass


class NotOnShelfError(Exception):
    """No book has this title."""


@dataclass(frozen=True)
class Book:
    title: str
    author: str
    pages: int

    @property
    def is_long(self) -> bool:
        """True if the book has more than 500 pages."""
        raise NotImplementedError
