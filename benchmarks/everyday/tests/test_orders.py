from pantry import orders
from pantry.orders import Membership, Order, OrderLine


def test_add_new_product():
    order = Order("member1")
    order.add("oats", 2, 180)
    assert order.lines == [OrderLine("oats", 2, 180)]


def test_add_tops_up_existing_line():
    order = Order("member1", [OrderLine("oats", 2, 180)])
    order.add("oats", 1, 180)
    assert order.lines == [OrderLine("oats", 3, 180)]


def test_subtotal():
    order = Order("member1", [OrderLine("oats", 2, 180), OrderLine("honey", 1, 550)])
    assert order.subtotal() == 910


def test_combine_orders():
    first = Order("member1", [OrderLine("oats", 2, 180)])
    second = Order("member2", [OrderLine("oats", 3, 180), OrderLine("honey", 1, 550)])
    assert orders.combine_orders([first, second]) == {"oats": 5, "honey": 1}


def test_parse_price():
    assert orders.parse_price("£3.50") == 350
    assert orders.parse_price("85p") == 85


def test_format_price():
    assert orders.format_price(1250) == "£12.50"


def test_apply_discount():
    assert orders.apply_discount(2000, Membership.MEMBER) == 1900
    assert orders.apply_discount(2000, Membership.VOLUNTEER) == 1700


def test_split_cost():
    assert orders.split_cost(2500, 3) == [834, 833, 833]


def test_delivery_fee_nearby():
    assert orders.delivery_fee(2200, 1.5) == 150


def test_delivery_free_for_large_order():
    assert orders.delivery_fee(5500, 4.0) == 0
