import pytest
from shop.shipping import shipping_cost


@pytest.mark.parametrize(
    ("total", "express", "cost"),
    [(20, False, 5), (50, False, 0), (80, True, 15), (49, False, 5), (10, True, 15)],
)
def test_shipping_cost(total, express, cost):
    assert shipping_cost(total, express) == cost
