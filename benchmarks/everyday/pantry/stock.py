"""What is on the shelves."""

from dataclasses import dataclass
from datetime import date


@dataclass
class Batch:
    product: str
    quantity: int
    best_before: date | None = None

    def days_left(self, today: date) -> int | None:
        """Return the days until the best-before date, if there is one."""
        if self.best_before is None:
            return None
        return (self.best_before - today).days

    def take(self, wanted: int) -> int:
        """Remove up to the wanted quantity and return how many were taken."""
        taken = min(wanted, self.quantity)
        self.quantity -= taken
        return taken


def expiring_soon(batches: list[Batch], today: date, within_days: int = 3) -> list[str]:
    """List the products that are still in date but need selling soon."""
    products = set()
    for batch in batches:
        days = batch.days_left(today)
        if days is not None and 0 <= days <= within_days:
            products.add(batch.product)
    return sorted(products)


def parse_count_sheet(text: str) -> dict[str, int]:
    """Read a stocktake written as one 'product: count' per line."""
    counts: dict[str, int] = {}
    for line in text.splitlines():
        if not line.strip():
            continue
        product, _, count = line.rpartition(":")
        key = product.strip().lower()
        counts[key] = counts.get(key, 0) + int(count)
    return counts


def shortfalls(levels: dict[str, int], targets: dict[str, int]) -> dict[str, int]:
    """Return how many of each product are needed to reach its target."""
    return {
        product: target - levels.get(product, 0)
        for product, target in targets.items()
        if levels.get(product, 0) < target
    }


def cases_needed(units: int, case_size: int) -> int:
    """Return the number of whole cases that covers the units wanted."""
    cases, remainder = divmod(units, case_size)
    return cases + 1 if remainder else cases


def average_weekly_sales(sales: list[int], weeks: int = 4) -> float | None:
    """Average the most recent weeks of sales, if there are any."""
    recent = sales[-weeks:]
    if not recent:
        return None
    return round(sum(recent) / len(recent), 1)
