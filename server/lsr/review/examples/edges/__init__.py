"""The edges of each kind of value, such as zero or an empty list, which tests often leave out.

Each module has three functions for a site of its kind: `others` gives values to put there,
`edges` says what is special about the value that is there, and `simpler` gives smaller values.
`between.py` has the edges that take two values, such as a tie.

To add an edge, yield it from `edges`, and make sure that `others` can reach it.
"""

from collections.abc import Iterable
from typing import Protocol

from lsr.review.examples.edges import choices, dates, groups, numbers, texts
from lsr.review.examples.edges.edge import Around, Edge
from lsr.review.examples.sites import GROUPS, NUMBERS, TEXTS, Site


class Kind(Protocol):
    def others(self, site: Site, around: Around) -> Iterable[str]: ...
    def edges(self, site: Site, around: Around) -> Iterable[Edge]: ...
    def simpler(self, site: Site, around: Around) -> Iterable[str]: ...


def kind_of(site: Site) -> Kind:
    if site.kind in NUMBERS:
        return numbers
    if site.kind in TEXTS:
        return texts
    if site.kind in GROUPS:
        return groups
    return dates if site.kind == "date" else choices
