from library.books import Book


class Shelf:
    def __init__(self) -> None:
        self._books: list[Book] = []

    def add(self, book: Book) -> None:
        """Put the book on the shelf."""
        raise NotImplementedError

    def __len__(self) -> int:
        """Return the number of books."""
        raise NotImplementedError

    def total_pages(self) -> int:
        """Return the sum of the books' pages."""
        raise NotImplementedError

    def find(self, title: str) -> Book:
        """Return the book with this title. Raise NotOnShelfError if there is none."""
        raise NotImplementedError
