"""The example package of many stubs, and the bodies that make it green."""

import shutil
import subprocess
import sys
from pathlib import Path

ANSWERS = {
    "Book.is_long": ["return self.pages > 500"],
    "parse_books": ["return [parse_book(line) for line in text.splitlines()]"],
    "parse_book": [
        'title, author, pages = line.split(";")\nreturn Book(title, author, int(pages))'
    ],
    "Shelf.add": ["self._books.append(book)"],
    "Shelf.__len__": ["return len(self._books)"],
    "Shelf.total_pages": ["return sum(book.pages for book in self._books)"],
    "Shelf.find": [
        "for book in self._books:\n    if book.title == title:\n        return book\nraise NotOnShelfError(title)"
    ],
}


def copy_to(folder):
    source = Path(__file__).parents[1] / "examples/library"
    return shutil.copytree(source, folder, dirs_exist_ok=True)


def is_green(folder):
    words = [sys.executable, "-B", "-m", "pytest", "-q", "-pno:cacheprovider"]
    return subprocess.run(words, cwd=folder, capture_output=True).returncode == 0
