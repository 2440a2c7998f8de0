import pytest

from lsr.core.verdict import names_of


@pytest.mark.parametrize(
    ("count", "ending"),
    [(1, "f0"), (2, "f0 and f1"), (11, "f9 and f10"), (12, "f8, f9 and 2 more")],
)
def test_a_sentence_names_only_so_many_functions(count, ending):
    labels = [f"m.py::f{number}" for number in range(count)]
    assert names_of(labels * 2).endswith(ending)
