"""Other values for one place in a call: ones near it, and smaller ones.

The order in which random numbers are drawn decides which examples a user gets.
"""

import ast
import calendar
import contextlib
import datetime
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from lsr.review.examples.hints import Hints
from lsr.review.examples.sites import COLLECTIONS, Site, collection_of, key_of

_LARGEST_NUMBER = 1e18
_LARGEST_RANGE = 1e9
_CHANCE_OF_EMPTY = 0.3
_LONGEST_RECORD = 3


class OtherValues:
    """They are given as code."""

    def __init__(
        self,
        tested: Iterable[Site],
        hints: Hints,
        members: Mapping[str, Sequence[str]],
        rng: random.Random,
        *,
        is_wild: bool,
    ) -> None:
        """`members` has those of each enum. A wild value may leave the domain of the tests."""
        self._hints = hints
        self._members = members
        self._rng = rng
        self._is_wild = is_wild
        self._tested = defaultdict[tuple[str, str], list[Site]](list)
        for site in tested:
            self._tested[site.role, site.kind].append(site)

    def near(self, site: Site) -> list[str]:
        if site.kind == "enum":
            owner = ast.unparse(site.node).rpartition(".")[0]
            return [f"{owner}.{member}" for member in self._members[owner]]
        if site.kind == "date":
            return list(self._dates(site))
        if site.kind == "Decimal":
            return self._decimals(site)
        if site.kind in COLLECTIONS:
            return self._collections(site)
        return [repr(each) for each in self._constants(site)]

    def smaller(self, site: Site) -> list[str]:
        if site.kind in COLLECTIONS and not self._is_record(site):
            return [collection_of(site.kind, items) for items in _with_a_part_left_out(site.items)]
        if site.kind == "str":
            return [repr("".join(letters)) for letters in _with_a_part_left_out(list(site.value))]
        if site.kind == "int" and abs(site.value) >= 10:
            seen = [each.value for each in (site, *self._tested_like(site))]
            with_fewer_digits = (site.value % 10, int(site.value / 10))
            return [repr(number) for number in with_fewer_digits if self._fits(number, seen)]
        return []

    def _tested_like(self, site: Site) -> list[Site]:
        """What the tests have in the same place."""
        return self._tested[site.role, site.kind]

    def _constants(self, site: Site) -> Iterable[object]:
        value = site.value
        seen = [each.value for each in self._tested_like(site) or [site]]
        if site.kind == "bool":
            return [not value]
        if site.kind == "str":
            return self._strings(value, seen)
        if site.kind == "bytes":
            texts = self._strings(
                value.decode("latin-1"), [each.decode("latin-1") for each in seen]
            )
            return [text.encode("latin-1", "replace") for text in texts]
        return self._numbers(value, seen)

    def _numbers(self, value: float, seen: Sequence[float]) -> list[float]:
        rng = self._rng
        near = [value + 1, value - 1, value + 2, value * 2, value * 10, -value, value // 2]
        near += [rng.choice(seen), rng.randint(0, 12), rng.choice([0, 1])]
        if abs(value) < _LARGEST_RANGE:
            near.append(rng.randint(0, 2 * int(abs(value)) + 2))
        if self._hints.numbers:
            at_a_bound = rng.choice(self._hints.numbers) + rng.choice([-1, 0, 0, 1])
            near += [at_a_bound, at_a_bound]  # It is twice as likely as the others.
        if isinstance(value, float):
            near = [round(float(each), 6) for each in (*near, value + 0.5, value / 4)]
        return [each for each in near if type(each) is type(value) and self._fits(each, seen)]

    def _fits(self, number: Any, seen: Sequence[Any]) -> bool:
        """Whether it has a sign that the tests or the docstring show."""
        if not abs(number) < _LARGEST_NUMBER:
            return False
        if self._is_wild or min(seen) < 0 or self._hints.has_negatives:
            return True
        if number == 0:
            return not self._hints.mentions("positive")
        return bool(number > 0)

    def _strings(self, text: str, seen: Sequence[str]) -> Iterator[str]:
        rng = self._rng
        alphabet = "".join(seen) or "a"
        takes_one_character = len(alphabet) == len(seen) and len(text) == 1
        if takes_one_character and not self._is_wild:
            yield from self._characters(text, seen)
            return
        at = rng.randint(0, len(text))
        other = rng.choice(seen)
        yield from self._rearranged_text(text)
        yield text + other
        yield text[:at] + other[rng.randint(0, len(other)) :]
        yield text[:at] + rng.choice(alphabet) + text[at + rng.randint(0, 1) :]
        yield from self._around_a_separator(text)
        if self._hints.texts:
            yield text[:at] + rng.choice(self._hints.texts) + text[at:]
            yield rng.choice(self._hints.texts)
        has_one_case = alphabet.islower() or alphabet.isupper()
        if self._is_wild or self._hints.has_case or not has_one_case:
            yield text[:at] + text[at : at + 1].swapcase() + text[at + 1 :]
        if self._is_wild:
            yield ""
            yield f" {text} "

    def _characters(self, character: str, seen: Sequence[str]) -> Iterator[str]:
        yield from seen
        yield from self._hints.marks
        if character.isalpha():
            yield character.swapcase()
            yield chr(ord(character) + 1)

    def _rearranged_text(self, text: str) -> Iterator[str]:
        # The shuffle is left out, since it would only garble a word.
        for letters in self._rearranged(list(text))[:-1]:
            yield "".join(letters)
        if " " in text:
            for words in self._rearranged(text.split(" ")):
                yield " ".join(words)

    def _around_a_separator(self, text: str) -> list[str]:
        """With the separator twice, cut off before it, and starting with it."""
        places = [at for at, character in enumerate(text) if not character.isalnum()]
        if not places:
            return []
        at = self._rng.choice(places)
        return [text[:at] + text[at] + text[at:], text[:at], text[at:]]

    def _rearranged(self, items: list[str]) -> list[list[str]]:
        if not items:
            return []
        first, second = sorted(self._rng.choices(range(len(items)), k=2))
        without_one = items[:first] + items[first + 1 :]
        a_stretch = items[first : second + 1]
        one_doubled = items[: second + 1] + items[second:]
        one_repeated_later = [*items[:second], items[first], *items[second:]]
        one_overwritten = [*items[:second], items[first], *items[second + 1 :]]
        shuffled = self._rng.sample(items, len(items))
        return [without_one, a_stretch, one_doubled, one_repeated_later, one_overwritten, shuffled]

    def _collections(self, site: Site) -> list[str]:
        items = site.items
        others = self._rng.choice(self._tested_like(site) or [site]).items
        if self._is_record(site):
            return []
        choices = [*self._rearranged(items), items + others[-1:], items + others, others]
        if self._is_wild or self._rng.random() < _CHANCE_OF_EMPTY:
            choices.append([])
        return [collection_of(site.kind, _as_it_holds(site.kind, each)) for each in choices]

    def _is_record(self, site: Site) -> bool:
        """Pairs, rows, and dictionaries with the same keys each time: only their values vary."""
        tested = self._tested_like(site)
        if site.kind == "dict":
            keys = {tuple(map(key_of, each.items)) for each in tested}
            return len(keys) == 1 and len(tested) > 1
        lengths = {len(each.items) for each in tested}
        if len(lengths) != 1:
            return False
        is_a_row = site.is_an_item and len(tested) > 1
        return is_a_row or (site.kind == "tuple" and max(lengths) <= _LONGEST_RECORD)

    def _dates(self, site: Site) -> Iterator[str]:
        node = site.node
        assert isinstance(node, ast.Call)
        with contextlib.suppress(ValueError, OverflowError, TypeError):
            year, month, day, *time = node.args
            date = datetime.date(*map(ast.literal_eval, (year, month, day)))
            for each in self._dates_near(date):
                numbers = map(ast.Constant, (each.year, each.month, each.day))
                yield ast.unparse(ast.Call(node.func, [*numbers, *time], node.keywords))

    def _dates_near(self, date: datetime.date) -> list[datetime.date]:
        steps = (1, -1, 2, 7, 31, -31, 365, self._rng.randint(-200, 200))
        _, days_in_month = calendar.monthrange(date.year, date.month)
        leap_year = date.year // 4 * 4
        return [
            *(date + datetime.timedelta(days=step) for step in steps),
            date.replace(day=1),
            date.replace(day=days_in_month),
            datetime.date(date.year, 12, 31),
            datetime.date(leap_year, 2, 29),
        ]

    def _decimals(self, site: Site) -> list[str]:
        value = _decimal_at(site)
        seen = [value, *map(_decimal_at, self._tested_like(site))]
        if not all(each.is_finite() for each in seen):
            return []
        last_digit = Decimal(1).scaleb(int(value.as_tuple().exponent))
        near = [value + last_digit, value - last_digit, value + last_digit / 2]
        near += [value * 10, -value, value * 0, value + 1]
        near.append(value + last_digit * self._rng.randint(2, 99))
        return [f"Decimal('{each}')" for each in near if self._fits(each, seen)]


def _decimal_at(site: Site) -> Decimal:
    assert isinstance(site.node, ast.Call)
    return Decimal(ast.literal_eval(site.node.args[0]))


def _as_it_holds(kind: str, items: list[str]) -> list[str]:
    """A set holds each item once, and a dictionary each key."""
    if kind == "dict":
        return list({key_of(item): item for item in items}.values())
    if kind == "set":
        return list(dict.fromkeys(items))
    return items


def _with_a_part_left_out(items: list[str]) -> Iterator[list[str]]:
    """A half, then a quarter, and so on. None is empty: that is another case altogether."""
    size = len(items) // 2
    while size:
        for at in range(0, len(items), size):
            yield items[:at] + items[at + size :]
        size //= 2
