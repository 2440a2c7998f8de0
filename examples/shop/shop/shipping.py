def shipping_cost(order_total: int, express: bool) -> int:
    """Return the shipping cost of an order.

    Express shipping always costs 15. Otherwise it is free from a total of 50, and 5 below that.
    """
    raise NotImplementedError
