"""One edge, and what it takes to tell whether a value lies on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsr.review.examples.hints import Hints
from lsr.review.examples.sites import Site

# How much an edge is worth asking about. From `FAIR` on, it needs no other reason.
FIRST = 4.0
GOOD = 3.0
FAIR = 2.2
WEAK = 1.5
FAINT = 0.8
# It counts against a call, as an interval that ends before it starts does.
ODD = -3.0

# Words in a docstring that make an edge matter.
ABOUT_EXTREMES = "max|min|most|least|large|small|long|short|high|low|best|top|great|big|sort|rank"
ABOUT_REPEATS = "uniq|duplic|distinct|repeat|count|frequen|occur|once|common|remov|dedup|group"
ABOUT_CASE = "case|upper|lower|capital"


class Edge(NamedTuple):
    words: str  # They follow "no test has".
    weight: float
    # The edges of one family are much the same question.
    family: str = ""


@dataclass(frozen=True)
class Around:
    hints: Hints
    members: Mapping[str, Sequence[str]]  # Of each enum.
    tested: Sequence[Site]  # What the tests have in the same place.
    beside: Sequence[Site]  # The other values of the same call.

    def tested_like(self, site: Site) -> list[Site]:
        return [each for each in self.tested if each.kind == site.kind] or [site]

    def weight(self, usual: float, raised: float, *, if_it_says: str) -> float:
        return raised if self.hints.says(if_it_says) else usual


def lengths_to_try(site: Site, around: Around) -> Iterator[int]:
    for bound in _bounds_of_length(site, around):
        yield from (bound, bound - 1, bound + 1)


def edges_of_length(length: int, unit: str, site: Site, around: Around) -> Iterator[Edge]:
    for bound in _bounds_of_length(site, around):
        if length == bound:
            yield Edge(f"exactly {bound} {unit}", GOOD, f"length {bound}")
        elif abs(length - bound) == 1:
            yield Edge(
                f"{length} {unit.removesuffix('s') if length == 1 else unit}",
                WEAK,
                f"length {bound}",
            )


def _bounds_of_length(site: Site, around: Around) -> list[int]:
    hints = around.hints
    is_measured = hints.uses.compares("len", site.place.name) or hints.says(
        "length|characters|letters|digits|long"
    )
    if not is_measured or site.place.is_an_item:
        return []
    bounds = hints.bounds_of(site.place.name)
    return [int(bound) for bound in bounds if bounds[bound] and 1 < bound <= 40 and not bound % 1]


def without_a_part(items: list[str]) -> Iterator[list[str]]:
    """A half, then a quarter, and so on. None is empty: that is another case altogether."""
    size = len(items) // 2
    while size:
        for at in range(0, len(items), size):
            yield items[:at] + items[at + size :]
        size //= 2
