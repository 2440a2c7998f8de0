from words import count_words, slugify


def test_counts_each_word():
    assert count_words("to be or not to be") == {"to": 2, "be": 2, "or": 1, "not": 1}


def test_counting_ignores_case():
    assert count_words("Go go GO") == {"go": 3}


def test_empty_text_has_no_words():
    assert count_words("") == {}


def test_slug_joins_words():
    assert slugify("Release Notes 2") == "release-notes-2"


def test_slug_drops_punctuation():
    assert slugify("Hello, World!") == "hello-world"
