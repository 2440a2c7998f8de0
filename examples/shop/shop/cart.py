from dataclasses import dataclass


@dataclass
class Item:
    name: str
    price: int
    quantity: int = 1


class Cart:
    def __init__(self) -> None:
        self.items: list[Item] = []

    def add(self, item: Item) -> None:
        self.items.append(item)

    def total(self) -> int:
        """Return the cost of the cart: each item's price times its quantity."""
        raise NotImplementedError
