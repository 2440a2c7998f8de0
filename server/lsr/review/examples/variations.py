"""New calls, each made by one change to a call that a test makes; their edges; and simpler ones."""

import functools
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsr.review.examples.calls import Call
from lsr.review.examples.defaults import Defaults
from lsr.review.examples.edges import kind_of
from lsr.review.examples.edges.between import edges_between
from lsr.review.examples.edges.choices import may_be_none
from lsr.review.examples.edges.edge import FIRST, GOOD, WEAK, Around, Edge
from lsr.review.examples.hints import Hints
from lsr.review.examples.sites import GROUPS, TEXTS, Place, Site, SiteFinder, with_value

_MOST_SEEDS = 4
_LONGEST_CALL = 400
# An edge counts for less if it is one of an item, or of a field of some object.
_SHARE_OF_AN_ITEM = 0.5
_SHARE_OF_A_FIELD = 0.66
_SHARE_OF_A_BOUND_OF_A_FIELD = 0.9
_NOWHERE = Place("", "")


class PlacedEdge(NamedTuple):
    place: Place  # It has no role if the edge is one of the whole call.
    words: str


@dataclass(frozen=True)
class Change:
    """How a call was made from a tested one."""

    seed: Call
    place: Place = _NOWHERE
    # As code.
    old: str = ""
    new: str = ""


class Variations:
    def __init__(
        self,
        seeds: Sequence[Call],
        hints: Hints,
        members: Mapping[str, Sequence[str]],
        defaults: Mapping[str, Mapping[str, str]],
    ) -> None:
        """The best seeds to start from come first. `members` has those of each enum."""
        self._seeds = seeds
        self._hints = hints
        self._members = members
        self._defaults = Defaults(defaults, hints.parameters_of)
        self._spelled_out = functools.cache(self._defaults.spelled_out)
        finder = SiteFinder(hints.subject, members, hints.parameters_of)
        for seed in seeds:
            tuples = (site for site in finder.sites_in(seed) if site.kind == "tuple")
            finder.open_ended.update([site.place.role for site in tuples])
        self._sites = functools.cache(finder.sites_in)
        self.edges_of = functools.cache(self._edges_of)
        self._tested = defaultdict[str, list[Site]](list)
        for seed in seeds:
            for site in self._sites(self._spelled_out(seed)):
                self._tested[site.place.role].append(site)
        self._lengths = self._stated_lengths()

    def changes(self, count: int) -> dict[Call, Change]:
        """If there are more than `count`, each place of each seed gives up its last ones."""
        queues = [queue for seed in self._seeds[:_MOST_SEEDS] for queue in self._changes_of(seed)]
        found: dict[Call, Change] = {}
        while queues and len(found) < count:
            queue = queues.pop(0)
            for call, change in queue:
                if (
                    call not in found
                    and call not in self._seeds
                    and len(call.shown) <= _LONGEST_CALL
                ):
                    found[call] = change
                    queues.append(queue)
                    break
        return found

    def further(self, calls: Sequence[Call], count: int) -> list[Call]:
        """A second change to each of some calls. These only serve to compare two bodies."""
        rng = random.Random(0)
        found = []
        for call in rng.choices(calls, k=count) if calls else ():
            full = self._spelled_out(call)
            sites = self._sites(full)
            site = rng.choice(sites) if sites else None
            if site and (codes := self._others(site, sites)):
                found.append(self._finished(with_value(full, site, rng.choice(codes)), site))
        return found

    def simpler(self, call: Call, about: Place | None = None) -> list[Call]:
        """The shortest comes first. A text stays whole, unless the question is `about` it."""
        sites = self._sites(call)
        found = [
            self._finished(with_value(call, site, code), site)
            for site in sites
            if site.kind not in TEXTS or site.place == about
            for code in kind_of(site).simpler(site, self._around(site, sites))
        ]
        found += [call.with_setup(setup) for setup in _without_a_step(call.setup)]
        new = (
            each for each in found if each not in self._seeds and len(each.shown) < len(call.shown)
        )
        return sorted(dict.fromkeys(new), key=lambda each: len(each.shown))

    def _edges_of(self, call: Call) -> dict[PlacedEdge, Edge]:
        sites = self._sites(self._spelled_out(call))
        found = {}
        for site in sites:
            place = site.place
            for edge in self._edges_at(site, sites):
                found[PlacedEdge(place, edge.words)] = edge._replace(
                    weight=edge.weight * _share_of(site, edge, sites)
                )
        for edge in (*edges_between(sites, self._hints), *self._edges_of_the_setup(call)):
            found[PlacedEdge(_NOWHERE, edge.words)] = edge
        return found

    def worded(self, edge: PlacedEdge) -> str:
        """With the name of its parameter or field, unless there is only one."""
        place = edge.place
        names = {sites[0].place.name for sites in self._tested.values()}
        if place.is_an_item:
            return f"{edge.words} in `{place.name}`" if place.name else f"{edge.words} as an item"
        if place.name and edge.words in ("True", "False", "None") and len(names) > 1:
            return f"`{place.label}={edge.words}`"
        if not place.name or len(names) == 1 or place.name in edge.words.split():
            return edge.words
        return f"{edge.words} for `{place.label}`"

    def _edges_at(self, site: Site, sites: list[Site]) -> Iterator[Edge]:
        around = self._around(site, sites)
        if site.kind != "NoneType" and {each.kind for each in around.tested} == {"NoneType"}:
            yield Edge("a value", GOOD)
        else:
            yield from kind_of(site).edges(site, around)

    def _edges_of_the_setup(self, call: Call) -> Iterator[Edge]:
        steps = _steps_in(call.setup)
        if len(set(steps)) < len(steps):
            yield Edge("the same step twice", WEAK, "repeat")
        if not steps and any(_steps_in(seed.setup) for seed in self._seeds):
            yield Edge(f"a new {self._hints.function.qualname.partition('.')[0]}", FIRST)

    def _changes_of(self, seed: Call) -> Iterator[Iterator[tuple[Call, Change]]]:
        """One queue for each place. Of a list's items, only the first and the last one vary."""
        yield ((seed.with_setup(setup), Change(seed)) for setup in _other_setups(seed.setup))
        by_role = defaultdict[str, list[Site]](list)
        for site in self._sites(self._spelled_out(seed)):
            by_role[site.place.role].append(site)
        for sites in by_role.values():
            for site in dict.fromkeys([sites[-1], sites[0]]):
                yield self._changes_at(site, seed)

    def _changes_at(self, site: Site, seed: Call) -> Iterator[tuple[Call, Change]]:
        full = self._spelled_out(seed)
        for code in self._others(site, self._sites(full)):
            call = self._finished(with_value(full, site, code), site)
            yield call, Change(seed, site.place, site.code, code)

    def _others(self, site: Site, sites: list[Site]) -> list[str]:
        if site.place.role in self._lengths:
            return []
        around = self._around(site, sites)
        codes = list(kind_of(site).others(site, around))
        if may_be_none(site, around):
            codes.insert(0, "None")
        return [code for code in dict.fromkeys(codes) if code != site.code]

    def _around(self, site: Site, sites: list[Site]) -> Around:
        beside = [each for each in sites if each is not site]
        return Around(self._hints, self._members, self._tested.get(site.place.role, ()), beside)

    def _stated_lengths(self) -> dict[str, str]:
        """The arguments that give a list's length in several tests, with that list's role."""
        pairs = []
        for seed in self._seeds:
            given = [each for each in self._sites(seed) if each.place.is_an_argument]
            pairs.append(
                {
                    (number.place.role, group.place.role)
                    for number in given
                    for group in given
                    if number.kind == "int" and group.items and number.value == len(group.items)
                }
            )
        return dict(sorted(set.intersection(*pairs))) if len(pairs) > 1 else {}

    def _finished(self, call: Call, changed: Site) -> Call:
        """With a stated length made right again, and without what goes without saying."""
        for number, group in self._lengths.items():
            sites = {site.place.role: site for site in self._sites(call)}
            if group == changed.place.role and number in sites and group in sites:
                call = with_value(call, sites[number], str(len(sites[group].items)))
        return self._defaults.left_out(call)


def _share_of(site: Site, edge: Edge, sites: list[Site]) -> float:
    """A sign or an empty text says most about what the function is given directly."""
    place = site.place
    if place.is_an_argument or not place.role or site.kind in (*GROUPS, "bool", "enum"):
        return 1.0
    if place.is_an_item:
        return _SHARE_OF_AN_ITEM
    if edge.weight >= FIRST:
        return _SHARE_OF_A_BOUND_OF_A_FIELD
    has_own_values = any(each.place.is_an_argument and each.kind not in GROUPS for each in sites)
    return _SHARE_OF_AN_ITEM if has_own_values else _SHARE_OF_A_FIELD


def _steps_in(setup: Sequence[str]) -> list[str]:
    """Those that call a method or set an attribute. The others bind names."""
    return [step for step in setup if "." in step.partition("(")[0].partition(" = ")[0]]


def _other_setups(setup: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    steps = _steps_in(setup)
    if steps:
        yield tuple(each for each in setup if each not in steps)
        yield (*setup, steps[-1])
    yield from _without_a_step(setup)


def _without_a_step(setup: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    steps = _steps_in(setup)
    for at, step in enumerate(setup):
        if step in steps:
            yield setup[:at] + setup[at + 1 :]
