"""Values from a closed set: an enum's members, truth values, and None."""

import re
from collections.abc import Iterator

from lsr.review.examples.edges.edge import FIRST, GOOD, Around, Edge
from lsr.review.examples.hints import sample_of
from lsr.review.examples.sites import Site


def others(site: Site, around: Around) -> Iterator[str]:
    if site.kind == "bool":
        yield repr(not site.value)
    elif site.kind == "enum":
        owner, _, _ = site.code.rpartition(".")
        yield from (f"{owner}.{member}" for member in around.members[owner])
    else:
        yield from (each.code for each in around.tested)
        if sample := sample_of(around.hints.annotation_of(site.place.name)):
            yield sample


def may_be_none(site: Site, around: Around) -> bool:
    annotation = around.hints.annotation_of(site.place.name)
    if site.place.is_an_item:
        return bool(re.search(r"\[.*(Optional\[|\| None).*]", annotation))
    return bool(re.search(r"^(\w+\.)?Optional\[|\| None'?$", annotation))


def edges(site: Site, around: Around) -> Iterator[Edge]:
    weight = FIRST if site.kind == "NoneType" else GOOD
    yield Edge(site.code, weight, "member" if site.kind == "enum" else "")


def simpler(site: Site, around: Around) -> Iterator[str]:
    return iter(())
