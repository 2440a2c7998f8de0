import pytest

from lsr import Settings
from lsr.api.setup import try_model
from lsr.core.cancel import Cancel
from lsr.core.errors import Stopped
from lsr.setup import self_test

pytestmark = pytest.mark.slow


def test_it_counts_the_functions_that_the_model_gets_right(model):
    model("return max(low, min(value, high))", "return list(dict.fromkeys(items))")
    assert "passed the tests of 2 of 3 small functions" in try_model(Settings(), print)


def test_it_can_be_cancelled(model, monkeypatch):
    monkeypatch.setattr(self_test, "tokens_per_second", lambda *_: 100.0)
    model("return 0", endless=True)
    with pytest.raises(Stopped):
        try_model(Settings(), print, Cancel(lambda: True))
