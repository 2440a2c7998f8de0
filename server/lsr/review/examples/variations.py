"""New inputs, made by small changes to the calls that the tests make; and smaller ones."""

import ast
import calendar
import contextlib
import datetime
import decimal
import functools
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lsr.review.examples.calls import Call
from lsr.review.examples.hints import Hints
from lsr.source.text import parse

_DATES = ("date", "datetime")
# An input may be this much longer than the one that it was made from.
_GROWTH = 30


@dataclass(frozen=True)
class _Site:
    """A value in a call, and its role: the same argument, at the same depth, has the same."""

    line: int
    node: ast.expr
    role: str
    kind: str


class Variations:
    def __init__(
        self, seeds: Sequence[Call], hints: Hints, members: Mapping[str, Sequence[str]]
    ) -> None:
        self._seeds = seeds
        self._hints = hints
        self._members = members
        self._rng, self._sites = random.Random(0), functools.cache(self._find_sites)
        self._seen = defaultdict[tuple[str, str], list[ast.expr]](list)
        for site in (site for seed in seeds for site in self._sites(seed)):
            self._seen[site.role, site.kind].append(site.node)
        self._habits = set.intersection(*map(self._habits_of, seeds)) if seeds else set()
        # Whether to leave what the tests show to be the function's domain.
        self.is_wild = False

    def made(self, count: int) -> list[Call]:
        """Each is one to four changes away from a seed. Short seeds are preferred."""
        seeds = [seed for seed in self._seeds if self._sites(seed)]
        weights = [1 / (40 + len(seed.shown)) for seed in seeds]
        found = dict[Call, None]()
        for _ in range(4 * count if seeds else 0):
            call = seed = self._rng.choices(seeds, weights)[0]
            for _ in range(self._rng.choice([1, 2, 3, 4])):
                call = self._changed(call)
            if call not in self._seeds and len(call.shown) <= len(seed.shown) + _GROWTH:
                found[call] = None
            if len(found) == count:
                break
        return list(found)

    def smaller(self, call: Call) -> list[Call]:
        found = [self._put(call, s, text) for s in self._sites(call) for text in self._less(s)]
        found += [replace(call, setup=setup) for setup in _without_a_step(call.setup)]
        kept = (each for each in map(self._mended, found) if each and each not in self._seeds)
        shorter = (each for each in kept if len(each.shown) < len(call.shown))
        return sorted(dict.fromkeys(shorter), key=lambda each: len(each.shown))

    def _changed(self, call: Call) -> Call:
        steps = [step for step in call.setup[1:] if " = " not in step.partition("(")[0]]
        if steps and self._rng.random() < 0.25:
            again = [(*call.setup, self._rng.choice(steps))]
            return replace(call, setup=self._rng.choice([*_without_a_step(call.setup), *again]))
        if not (sites := self._sites(call)):
            return call
        # A list is as likely to be chosen as all its items together.
        role = self._rng.choice(list(dict.fromkeys(site.role for site in sites)))
        site = self._rng.choice([site for site in sites if site.role == role])
        texts = list(self._others(site))
        return (texts and self._mended(self._put(call, site, self._rng.choice(texts)))) or call

    def _others(self, site: _Site) -> Iterable[str]:
        node = site.node
        kin = self._seen[site.role, site.kind] or [site.node]
        if site.kind == "enum":
            owner = ast.unparse(node).rpartition(".")[0]
            return (f"{owner}.{member}" for member in self._members[owner])
        if site.kind == "date":
            return self._dates(node)
        if site.kind == "Decimal":
            return self._decimals(site)
        if site.kind in ("list", "tuple", "set", "dict"):
            return self._collections(site, kin)
        value = _value(node)
        values = [_value(each) for each in kin]
        if site.kind == "bool":
            return [repr(not value)]
        if site.kind == "str":
            return map(repr, self._strings(value, values))
        if site.kind == "bytes":
            texts = self._strings(value.decode("latin-1"), [v.decode("latin-1") for v in values])
            return (repr(text.encode("latin-1", "replace")) for text in texts)
        return map(repr, self._numbers(value, values))

    def _numbers(self, value: Any, seen: Sequence[Any]) -> list[Any]:
        steps = [value + 1, value - 1, value + 2, value * 2, value * 10, -value, value // 2]
        steps += [self._rng.choice(seen), self._rng.randint(0, 12), self._rng.choice([0, 1])]
        steps += [self._rng.randint(0, 2 * int(abs(value)) + 2)] if abs(value) < 1e9 else []
        if self._hints.numbers:
            steps += [self._rng.choice(self._hints.numbers) + self._rng.choice([-1, 0, 0, 1])] * 2
        if isinstance(value, float):
            steps = [round(float(each), 6) for each in (*steps, value + 0.5, value / 4)]
        return [each for each in steps if type(each) is type(value) and self._fits(each, seen)]

    def _fits(self, number: Any, seen: Sequence[Any]) -> bool:
        """Within the signs that the tests or the docstring show."""
        if not abs(number) < 1e18:
            return False
        if self.is_wild or min(seen) < 0 or self._hints.has_negatives:
            return True
        return bool(number > 0 or (number == 0 and not self._hints.mentions("positive")))

    def _strings(self, text: str, seen: Sequence[str]) -> Iterator[str]:
        rng = self._rng
        alphabet = "".join(seen) or "a"
        if len(alphabet) == len(seen) and len(text) == 1 and not self.is_wild:
            yield from (*seen, *(each for each in self._hints.texts if len(each) == 1))
            yield from (text.swapcase(), chr(ord(text) + 1)) if text.isalpha() else ()
            return
        at = rng.randint(0, len(text))
        other = rng.choice(seen)
        yield from ("".join(each) for each in [*self._rearranged(list(text))][:-1])
        if " " in text:
            yield from (" ".join(each) for each in self._rearranged(text.split(" ")))
        yield text + other
        yield text[:at] + other[rng.randint(0, len(other)) :]
        yield text[:at] + rng.choice(alphabet) + text[at + rng.randint(0, 1) :]
        if marks := [n for n, each in enumerate(text) if not each.isalnum()]:
            mark = rng.choice(marks)
            yield from (text[:mark] + text[mark:][0] + text[mark:], text[:mark], text[mark:])
        if self._hints.texts:
            yield text[:at] + rng.choice(self._hints.texts) + text[at:]
            yield rng.choice(self._hints.texts)
        if self.is_wild or not (alphabet.islower() or alphabet.isupper()) or self._hints.has_case:
            yield text[:at] + text[at : at + 1].swapcase() + text[at + 1 :]
        if self.is_wild:
            yield from ("", f" {text} ")

    def _rearranged(self, items: list[str]) -> Iterator[list[str]]:
        """The last is a shuffle, which would only garble a word."""
        if not items:
            return
        first, second = sorted(self._rng.choices(range(len(items)), k=2))
        yield items[:first] + items[first + 1 :]
        yield items[first : second + 1]
        yield items[: second + 1] + items[second:]
        yield [*items[:second], items[first], *items[second:]]
        yield [*items[:second], items[first], *items[second + 1 :]]
        yield self._rng.sample(items, len(items))

    def _collections(self, site: _Site, kin: Sequence[ast.expr]) -> Iterator[str]:
        items = _items(site.node)
        others = _items(self._rng.choice(kin))
        if self._is_record(site):
            return
        choices = [*self._rearranged(items), [*items, *others[-1:]], [*items, *others], others]
        if self.is_wild or self._rng.random() < 0.3:
            choices.append([])
        for each in choices:
            unique = {
                item.partition(": ")[0] if site.kind == "dict" else item: item for item in each
            }
            yield _collection(
                site.kind, [*unique.values()] if site.kind in ("set", "dict") else each
            )

    def _is_record(self, site: _Site) -> bool:
        """Pairs, rows, and dictionaries with the same keys each time: only their values vary."""
        kin = self._seen[site.role, site.kind]
        if site.kind == "dict":
            keys = {tuple(item.partition(": ")[0] for item in _items(each)) for each in kin}
            return len(keys) == 1 and len(kin) > 1
        lengths = {len(_items(each)) for each in kin}
        is_inner = site.role.endswith("[]") and len(kin) > 1
        return len(lengths) == 1 and (is_inner or (site.kind == "tuple" and max(lengths) <= 3))

    def _dates(self, node: ast.expr) -> Iterator[str]:
        assert isinstance(node, ast.Call)
        with contextlib.suppress(ValueError, OverflowError, TypeError):
            day = datetime.date(*map(_value, node.args[:3]))
            steps = (1, -1, 2, 7, 31, -31, 365, self._rng.randint(-200, 200))
            days = [day + datetime.timedelta(step) for step in steps]
            days += [day.replace(day=n) for n in (1, calendar.monthrange(day.year, day.month)[1])]
            days += [datetime.date(day.year, 12, 31), datetime.date(day.year // 4 * 4, 2, 29)]
            for each in days:
                parts = [*map(ast.Constant, each.timetuple()[:3]), *node.args[3:]]
                yield ast.unparse(ast.Call(node.func, parts, node.keywords))

    def _decimals(self, site: _Site) -> Iterator[str]:
        value, *seen = (
            decimal.Decimal(_value(getattr(each, "args", [])[0]))
            for each in (site.node, site.node, *self._seen[site.role, site.kind])
        )
        if all(each.is_finite() for each in seen):
            unit = decimal.Decimal(1).scaleb(int(value.as_tuple().exponent))
            near = [value + unit, value - unit, value + unit / 2, value * 10, -value, value * 0]
            near += [value + 1, value + unit * self._rng.randint(2, 99)]
            yield from (f"Decimal('{each}')" for each in near if self._fits(each, seen))

    def _less(self, site: _Site) -> Iterator[str]:
        if site.kind in ("list", "tuple", "set", "dict") and not self._is_record(site):
            yield from (_collection(site.kind, each) for each in _parts(_items(site.node)))
        elif site.kind == "str":
            yield from (repr("".join(each)) for each in _parts(list(_value(site.node))))
        elif site.kind == "int" and abs(value := _value(site.node)) > 9:
            seen = [value, *map(_value, self._seen[site.role, site.kind])]
            yield from (repr(n) for n in (value % 10, int(value / 10)) if self._fits(n, seen))

    def _find_sites(self, call: Call) -> list[_Site]:
        found = []
        for line, statement in enumerate((*call.setup, call.main)):
            root = getattr(parse(statement).body[0], "value", None)
            found += [_Site(line, *each) for each in self._values_in(root, "")]
        return found

    def _values_in(self, node: ast.AST | None, role: str) -> Iterator[tuple[ast.expr, str, str]]:
        match node:
            case ast.Constant(value=value) | ast.UnaryOp(operand=ast.Constant(value=value)):
                if type(value) in (bool, int, float, str, bytes):
                    yield node, role, type(value).__name__
            case ast.Attribute(value=owner) if ast.unparse(owner) in self._members:
                yield node, role, "enum"
            case ast.Call(func=ast.Name(id="Decimal"), args=[ast.Constant(value=str())]):
                yield node, role, "Decimal"
            case ast.Call(func=ast.Name(id=name), args=[_, _, _, *_]) if name in _DATES:
                yield node, role, "date"
            case ast.Call(func=ast.Name(id="float" | "UUID")):
                pass
            case ast.Call(func=called):
                yield from self._values_in(called, role)
                name = getattr(called, "attr", getattr(called, "id", ""))
                for key, each in (
                    *enumerate(node.args),
                    *((k.arg, k.value) for k in node.keywords),
                ):
                    yield from self._values_in(each, f"{name}({key})")
            case ast.Dict():
                yield node, role, "dict"
                for each in node.values:
                    yield from self._values_in(each, f"{role}[]")
            case ast.List() | ast.Tuple() | ast.Set():
                yield node, role, type(node).__name__.lower()
                for each in node.elts:
                    yield from self._values_in(each, f"{role}[]")
            case ast.expr():
                for child in ast.iter_child_nodes(node):
                    yield from self._values_in(child, role)

    def _put(self, call: Call, site: _Site, text: str) -> Call:
        lines = [*call.setup, call.main]
        node = site.node
        old = lines[site.line].encode()
        lines[site.line] = f"{old[: node.col_offset].decode()}{text}"
        lines[site.line] += old[node.end_col_offset :].decode()
        return replace(call, setup=tuple(lines[:-1]), main=lines[-1])

    def _habits_of(self, call: Call) -> set[tuple[str, str]]:
        """Pairs of arguments that are equally long, or of which one is the other's length."""
        sizes = {site.role: _size(site) for site in self._arguments(call)}
        lists = [site.role for site in self._arguments(call) if site.kind in ("list", "tuple")]
        return {(a, b) for a in lists for b in sizes if a != b and sizes[a] == sizes[b]}

    def _arguments(self, call: Call) -> list[_Site]:
        own = (site for site in self._sites(call) if site.line == len(call.setup))
        return [s for s in own if s.role.endswith(")") and s.kind in ("list", "tuple", "int")]

    def _mended(self, call: Call) -> Call | None:
        """With the habits that all of several seeds share, or None."""
        for leader, follower in sorted(self._habits) if len(self._seeds) > 1 else ():
            sites = {site.role: site for site in self._arguments(call)}
            if leader not in sites or follower not in sites:
                continue
            size = _size(sites[leader])
            site = sites[follower]
            if site.kind == "int":
                call = self._put(call, site, str(size))
            elif size != _size(site):
                if not (items := _items(site.node)):
                    return None
                call = self._put(call, site, _collection(site.kind, (items * size)[:size]))
        return call


def _value(node: ast.expr) -> Any:
    return ast.literal_eval(node)


def _size(site: _Site) -> int:
    return int(_value(site.node)) if site.kind == "int" else len(_items(site.node))


def _items(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return [f"{ast.unparse(key)}: {ast.unparse(value)}" for key, value in pairs if key]
    return [ast.unparse(each) for each in getattr(node, "elts", [])]


def _collection(kind: str, items: Sequence[str]) -> str:
    listed = ", ".join(items)
    if kind == "tuple":
        return f"({listed}{',' * (len(items) == 1)})"
    return (
        f"[{listed}]" if kind == "list" else f"{{{listed}}}" if items or kind == "dict" else "set()"
    )


def _parts(items: list[str]) -> Iterator[list[str]]:
    """With a half, a quarter and so on left out. Never empty: that is another case altogether."""
    size = len(items) // 2
    while size:
        yield from (items[:at] + items[at + size :] for at in range(0, len(items), size))
        size //= 2


def _without_a_step(setup: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for at, step in enumerate(setup):
        if "." in step.partition("(")[0].partition(" = ")[0]:
            yield setup[:at] + setup[at + 1 :]
