import pytest
from library.books import NotOnShelfError
from library.shelf import Shelf


def test_adding_counts(emma):
    shelf = Shelf()
    shelf.add(emma)
    assert len(shelf) == 1


def test_two_books(shelf):
    assert len(shelf) == 2


def test_total_pages(shelf):
    assert shelf.total_pages() == 1354


def test_find(shelf, emma):
    assert shelf.find("Emma") == emma


def test_an_unknown_title(shelf):
    with pytest.raises(NotOnShelfError):
        shelf.find("Ulysses")
