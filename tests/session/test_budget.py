from lsr.session.budget import Budget
from tests.clock import SetClock


def test_only_running_time_that_is_not_free_is_spent():
    clock = SetClock()
    budget = Budget(clock, 10)
    clock.sleep(100)
    with budget.running():
        clock.sleep(3)
        with budget.free():
            clock.sleep(50)
            assert not budget.has_run_out
        clock.sleep(1)
    clock.sleep(100)
    assert (budget.seconds, budget.spent, budget.left) == (54, 4, 6)


def test_a_part_of_the_work_can_have_less():
    clock = SetClock()
    budget = Budget(clock, 10)
    with budget.running():
        with budget.at_most(3):
            clock.sleep(4)
            assert budget.has_run_out
        assert not budget.has_run_out
        clock.sleep(6)
        assert budget.has_run_out
        budget.renew()
        assert budget.left == 10
