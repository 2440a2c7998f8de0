from library.books import Book
from library.parsing import parse_book, parse_books

LINE = "Emma;Austen;474"


def test_long_books(emma):
    assert not emma.is_long
    assert Book("Middlemarch", "Eliot", 880).is_long


def test_parse_book(emma):
    assert parse_book(LINE) == emma


def test_parse_books(emma):
    assert parse_books("Emma;Austen;474\nKim;Kipling;368") == [emma, Book("Kim", "Kipling", 368)]
