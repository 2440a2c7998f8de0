import pytest

from lsr.plan.slips import is_a_slip


@pytest.mark.parametrize("name", ["parse_bok", "parse_boook", "prase_book"])
def test_a_slip(name):
    assert is_a_slip(name, "parse_book")


@pytest.mark.parametrize(
    "name", ["parse_book", "parse_books", "parse_hook", "parse_book2", "parsebook"]
)
def test_a_new_name_that_is_only_similar(name):
    assert not is_a_slip(name, "parse_book")
