"""Member orders and what they cost."""

from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum


class Membership(Enum):
    GUEST = "guest"
    MEMBER = "member"
    VOLUNTEER = "volunteer"


@dataclass
class OrderLine:
    product: str
    quantity: int
    unit_pence: int


@dataclass
class Order:
    member: str
    lines: list[OrderLine] = field(default_factory=list)

    def add(self, product: str, quantity: int, unit_pence: int) -> None:
        """Add a product, topping up its line if it is already on the order."""
        for line in self.lines:
            if line.product == product:
                line.quantity += quantity
                return
        self.lines.append(OrderLine(product, quantity, unit_pence))

    def subtotal(self) -> int:
        """Return the cost in pence before discounts and delivery."""
        return sum(line.quantity * line.unit_pence for line in self.lines)


def combine_orders(orders: list[Order]) -> dict[str, int]:
    """Total up how many of each product to buy from the wholesaler."""
    totals: dict[str, int] = {}
    for order in orders:
        for line in order.lines:
            totals[line.product] = totals.get(line.product, 0) + line.quantity
    return totals


def parse_price(text: str) -> int:
    """Turn a price such as '£3.50' or '85p' into pence."""
    cleaned = text.strip().replace(",", "")
    if cleaned.endswith("p"):
        return int(cleaned[:-1])
    return int(Decimal(cleaned.removeprefix("£")) * 100)


def format_price(pence: int) -> str:
    """Show an amount in pounds and pence."""
    sign = "-" if pence < 0 else ""
    pounds, rest = divmod(abs(pence), 100)
    return f"{sign}£{pounds:,}.{rest:02d}"


def apply_discount(pence: int, membership: Membership) -> int:
    """Return the price after the membership discount, to the nearest penny."""
    rates = {Membership.MEMBER: Decimal("0.05"), Membership.VOLUNTEER: Decimal("0.15")}
    discounted = pence * (1 - rates.get(membership, Decimal(0)))
    return int(discounted.to_integral_value(rounding=ROUND_HALF_UP))


def split_cost(pence: int, households: int) -> list[int]:
    """Share the cost of a bulk buy as evenly as possible."""
    if households < 1:
        raise ValueError("at least one household is needed")
    share, extra = divmod(pence, households)
    return [share + 1 if i < extra else share for i in range(households)]


def delivery_fee(subtotal: int, distance_km: float | None = None) -> int:
    """Return the fee in pence; collections and orders of £40 or more are free."""
    if distance_km is None or subtotal >= 4000:
        return 0
    return 150 if distance_km <= 3 else 300
