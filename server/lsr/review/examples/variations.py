"""New calls, made by small changes to the calls that the tests make; and smaller ones."""

import functools
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lsr.review.examples.calls import Call
from lsr.review.examples.hints import Hints
from lsr.review.examples.sites import Site, collection_of, sites_in, with_value
from lsr.review.examples.values import OtherValues

# A call may be this much longer than the one that it was made from.
_GROWTH = 30
# A seed is chosen in inverse proportion to its length plus this.
_LENGTH_OFFSET = 40
_TRIES_PER_CALL = 4
_NUMBERS_OF_CHANGES = (1, 2, 3, 4)
_CHANCE_OF_ANOTHER_SETUP = 0.25


class Variations:
    def __init__(
        self,
        seeds: Sequence[Call],
        hints: Hints,
        members: Mapping[str, Sequence[str]],
        *,
        is_wild: bool = False,
    ) -> None:
        """`members` has those of each enum. A wild call may leave the domain of the tests."""
        self._seeds = seeds
        self._rng = random.Random(0)
        self._sites = functools.cache(lambda call: sites_in(call, members))
        tested = [site for seed in seeds for site in self._sites(seed)]
        self._values = OtherValues(tested, hints, members, self._rng, is_wild=is_wild)
        # Arguments that agree in size in each of several seeds are likely to have to.
        self._always_equal: list[tuple[str, str]] = []
        if len(seeds) > 1:
            self._always_equal = sorted(set.intersection(*map(self._equal_sizes, seeds)))

    def made(self, count: int) -> list[Call]:
        """Each is one to four changes away from a seed. Short seeds are preferred."""
        seeds = [seed for seed in self._seeds if self._sites(seed)]
        if not seeds:
            return []
        weights = [1 / (_LENGTH_OFFSET + len(seed.shown)) for seed in seeds]
        found: dict[Call, None] = {}
        for _ in range(_TRIES_PER_CALL * count):
            [seed] = self._rng.choices(seeds, weights)
            call = seed
            for _ in range(self._rng.choice(_NUMBERS_OF_CHANGES)):
                call = self._changed(call)
            if call not in self._seeds and len(call.shown) <= len(seed.shown) + _GROWTH:
                found[call] = None
            if len(found) == count:
                break
        return list(found)

    def smaller(self, call: Call) -> list[Call]:
        """The shortest comes first."""
        found = [
            with_value(call, site, code)
            for site in self._sites(call)
            for code in self._values.smaller(site)
        ]
        found += [replace(call, setup=setup) for setup in _without_a_step(call.setup)]
        new = (each for each in map(self._with_equal_sizes, found) if each)
        shorter = (each for each in new if len(each.shown) < len(call.shown))
        untested = dict.fromkeys(each for each in shorter if each not in self._seeds)
        return sorted(untested, key=lambda each: len(each.shown))

    def _changed(self, call: Call) -> Call:
        repeatable = [step for step in call.setup[1:] if not _is_assignment(step)]
        if repeatable and self._rng.random() < _CHANCE_OF_ANOTHER_SETUP:
            longer = (*call.setup, self._rng.choice(repeatable))
            return replace(call, setup=self._rng.choice([*_without_a_step(call.setup), longer]))
        return self._with_another_value(call) or call

    def _with_another_value(self, call: Call) -> Call | None:
        sites = self._sites(call)
        if not sites:
            return None
        # A list is as likely to be chosen as all its items together.
        role = self._rng.choice(list(dict.fromkeys(site.role for site in sites)))
        site = self._rng.choice([site for site in sites if site.role == role])
        values = self._values.near(site)
        if not values:
            return None
        return self._with_equal_sizes(with_value(call, site, self._rng.choice(values)))

    def _equal_sizes(self, call: Call) -> set[tuple[str, str]]:
        """Pairs of roles: a sequence, and another argument that is as long or is its length."""
        arguments = self._sized_arguments(call)
        sizes = {site.role: _size(site) for site in arguments}
        sequences = [site.role for site in arguments if site.kind != "int"]
        return {(a, b) for a in sequences for b in sizes if a != b and sizes[a] == sizes[b]}

    def _sized_arguments(self, call: Call) -> list[Site]:
        in_main = (site for site in self._sites(call) if site.statement == len(call.setup))
        arguments = (site for site in in_main if site.is_an_argument)
        return [site for site in arguments if site.kind in ("list", "tuple", "int")]

    def _with_equal_sizes(self, call: Call) -> Call | None:
        """With the sizes made equal that are equal in every seed, or None if they cannot be."""
        for leader, follower in self._always_equal:
            sites = {site.role: site for site in self._sized_arguments(call)}
            if leader not in sites or follower not in sites:
                continue
            size = _size(sites[leader])
            site = sites[follower]
            if site.kind == "int":
                call = with_value(call, site, str(size))
            elif size != _size(site):
                if not site.items:
                    return None
                items = (site.items * size)[:size]
                call = with_value(call, site, collection_of(site.kind, items))
        return call


def _size(site: Site) -> int:
    return int(site.value) if site.kind == "int" else len(site.items)


def _is_assignment(step: str) -> bool:
    return " = " in step.partition("(")[0]


def _without_a_step(setup: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Only a step that calls a method or sets an attribute can go. The others bind names."""
    for at, step in enumerate(setup):
        subject = step.partition("(")[0].partition(" = ")[0]
        if "." in subject:
            yield setup[:at] + setup[at + 1 :]
