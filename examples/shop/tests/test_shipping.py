import pytest
from shop.shipping import shipping_cost


@pytest.mark.parametrize(
    ("total", "express", "cost"),
    [(20, False, 5), (80, False, 0), (80, True, 15), (50, False, 0), (10, True, 15)],
)
def test_shipping_cost(total, express, cost):
    assert shipping_cost(total, express) == cost
