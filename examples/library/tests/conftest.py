import pytest
from library.books import Book
from library.shelf import Shelf


@pytest.fixture
def emma():
    return Book("Emma", "Austen", 474)


@pytest.fixture
def shelf(emma):
    shelf = Shelf()
    shelf.add(emma)
    shelf.add(Book("Middlemarch", "Eliot", 880))
    return shelf
