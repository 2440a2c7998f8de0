import pytest

from lsr import Settings
from lsr.api.setup import try_model
from lsr.core.errors import Stopped


def test_it_counts_the_functions_that_the_model_gets_right(model):
    model("return max(low, min(value, high))", "return list(dict.fromkeys(items))")
    assert "passed the tests of 2 of 3 small functions" in try_model(Settings(), print)


def test_it_can_be_cancelled(model):
    model("return 0", endless=True)
    with pytest.raises(Stopped):
        try_model(Settings(), print, lambda: True)
