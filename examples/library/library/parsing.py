from library.books import Book


def parse_books(text: str) -> list[Book]:
    """Return a Book for each line of the text."""
    raise NotImplementedError


def parse_book(line: str) -> Book:
    """Make a Book from a line with its title, author and pages, separated by semicolons."""
    raise NotImplementedError
