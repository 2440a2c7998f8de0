from shop.cart import Cart, Item


def test_empty_cart_costs_nothing():
    assert Cart().total() == 0


def test_quantity_counts():
    cart = Cart()
    cart.add(Item("tea", price=3, quantity=4))
    assert cart.total() == 12


def test_items_add_up():
    cart = Cart()
    cart.add(Item("tea", price=3, quantity=2))
    cart.add(Item("mug", price=8))
    assert cart.total() == 14
