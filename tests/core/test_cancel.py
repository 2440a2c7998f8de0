import pytest

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import Stopped
from tests.clock import SetClock


def test_a_part_is_cancelled_with_the_whole_but_not_the_whole_with_a_part():
    whole = Cancel()
    first = whole.child()
    second = whole.child()
    first.set()
    assert [each.is_set() for each in (whole, first, second)] == [False, True, False]
    whole.set()
    with pytest.raises(Stopped):
        second.raise_if_set()
    assert second.is_part_of(whole)
    assert not whole.is_part_of(second)


def test_a_deadline_follows_the_clock():
    clock = SetClock()
    soon = NEVER.or_after(5, clock)
    clock.sleep(5)
    assert not soon.is_set()
    clock.sleep(0.1)
    assert soon.is_set()


def test_the_shared_token_cannot_be_set():
    with pytest.raises(TypeError):
        NEVER.set()
