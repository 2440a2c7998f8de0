import pytest

from lsr.core.ids import TestId, is_within


@pytest.mark.parametrize(
    ("text", "file", "name", "qualname"),
    [
        ("tests/test_m.py", "tests/test_m.py", "", ""),
        ("test_m.py::T::test_a", "test_m.py", "T::test_a", "T.test_a"),
        ("test_m.py::test_a[x::y]", "test_m.py", "test_a[x::y]", "test_a"),
    ],
)
def test_the_parts_of_an_id(text, file, name, qualname):
    test = TestId(text)
    assert (test.file, test.name, test.qualname) == (file, name, qualname)


@pytest.mark.parametrize(
    ("group", "holds_it"),
    [
        ("tests", True),
        ("tests/test_m.py", True),
        ("tests/test_m.py::test_ab", True),
        ("tests/test_m.py::test_ab[1]", True),
        ("tests/test_m.py::test_a", False),
        ("test", False),
    ],
)
def test_a_group_holds_only_whole_names(group, holds_it):
    assert is_within("tests/test_m.py::test_ab[1]", [group]) == holds_it
