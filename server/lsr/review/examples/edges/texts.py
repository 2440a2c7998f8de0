"""Strings and bytes. They change by whole words and signs, so that they stay readable."""

import re
from collections.abc import Iterator

from lsr.review.examples.edges.edge import (
    ABOUT_CASE,
    ABOUT_REPEATS,
    FAINT,
    FAIR,
    GOOD,
    WEAK,
    Around,
    Edge,
    edges_of_length,
    lengths_to_try,
    without_a_part,
)
from lsr.review.examples.sites import GROUPS, TEXTS, Site

_ABOUT_LETTERS = "letter|char|vowel|consonant|palindrom|anagram|substring|bracket|parenthes|digit"
_ABOUT_WORDS = "word|space|whitespace|blank|sentence|slug|trim|strip|initial"
_A_KEY = re.compile(r"(\w+_)?(id|sku|key|room|role|status|state|kind|type|category|currency)")
_UNKNOWN = "unknown"
_MOST_SIGNS = 3


def text_at(site: Site) -> str:
    return str(site.value.decode("latin-1") if site.kind == "bytes" else site.value)


def others(site: Site, around: Around) -> Iterator[str]:
    return (_as_code(text, site) for text in _near(site, around))


def _near(site: Site, around: Around) -> Iterator[str]:
    text = text_at(site)
    tested = [text_at(each) for each in around.tested_like(site)]
    yield from (text.upper(), text.lower(), text.capitalize())
    yield from (text_at(each) for each in around.beside if each.kind in TEXTS)
    if table := _table_of(site, around):
        yield from (*table, _UNKNOWN)
        return
    if all(len(each) == 1 for each in tested):
        yield from (*tested, "z", " ", "")
        return
    if _is_a_key(site, around) or any(each.kind in GROUPS for each in around.beside):
        yield str(int(text) + 1) if text.isdecimal() else _UNKNOWN
    if around.hints.uses.is_a_label(site.place.name):
        return
    yield from ("", " ", f" {text} ")
    for fragment in around.hints.fragments:
        yield from (text + fragment, fragment + text, fragment, text.replace(fragment, ""))
    yield from _with_other_words(text)
    yield from _with_other_signs(text, around, site)
    yield from _with_other_members(text, around)
    yield re.sub(r"\d", "x", text) if around.hints.says("digit") else text
    for number in list(re.finditer(r"\d+", text))[-2:]:
        for digits in ("0", f"-{number[0]}", f"0{number[0]}", "99", "1000"):
            yield text[: number.start()] + digits + text[number.end() :]
    yield from ((text * length)[:length] for length in lengths_to_try(site, around))
    if around.hints.says(_ABOUT_LETTERS):
        yield from (text * 2, text[::-1], text[:-1], text[1:], text + text[-1:], text[:1] + text)
        yield from (text[:1], text[:1] * 2, text[:1] * 3, text + text[:1], text[:2], text[-1:])
        yield from (text + other for other in tested[:3])


def _with_other_words(text: str) -> Iterator[str]:
    words = text.split(" ")
    yield from (words[0], words[-1], f"{text} {words[0]}", f"{text} {words[0].upper()}")
    yield from (text.replace(" ", "  ", 1), text.replace(" ", ", ", 1), text.replace(" ", "-", 1))
    yield from (text.replace(" ", "\n", 1), " ".join(reversed(words)))
    if re.fullmatch(r"[A-Za-z ]+", text):
        yield from (f"{text}!", f"{text} 2", f"{text}2", f"{text} café", "123")


def _with_other_signs(text: str, around: Around, site: Site) -> Iterator[str]:
    for sign in _signs(site, around):
        head, found, tail = text.partition(sign)
        if not found:
            yield from (text + sign, sign + text)
        elif not (head and tail):  # As in "$5" or "5%".
            yield head + tail
        else:
            yield from (text + sign, sign + text)
            yield from (head, tail, sign + tail, head + sign, head + sign * 2 + tail)
            yield from (f"{head} {sign} {tail}", text + sign + text.rpartition(sign)[2])


def _with_other_members(text: str, around: Around) -> Iterator[str]:
    """Such as another unit in "5 km", or another level in a line of a log."""
    for table in around.hints.tables:
        for member in table:
            if found := _finds(member, text):
                yield from (text[: found.start()] + each + text[found.end() :] for each in table)
                break


def edges(site: Site, around: Around) -> Iterator[Edge]:
    text = text_at(site)
    table = _table_of(site, around)
    if not text.strip():
        if text:
            yield Edge("only spaces", around.weight(WEAK, FAIR, if_it_says=_ABOUT_WORDS), "empty")
        else:
            yield Edge("an empty text", WEAK if table or _is_a_key(site, around) else GOOD, "empty")
        return
    if around.hints.says(ABOUT_CASE) or not _is_a_key(site, around):
        yield from _of_case(text, around)
    if text in table:
        yield Edge(repr(text), GOOD, "member")
    elif table and text.lower() not in map(str.lower, table):
        yield Edge("an unknown value", GOOD)
    if table:
        return
    yield from _of_words(text, around)
    yield from _of_signs(text, site, around)
    for fragment in around.hints.fragments:
        if text == fragment:
            yield Edge(f"just {fragment!r}", WEAK, fragment)
        yield Edge(
            f"a text {'with' if fragment in text else 'without'} {fragment!r}", WEAK, fragment
        )
    yield from edges_of_length(len(text), "characters", site, around)
    for members in around.hints.tables:
        if any(
            _finds(each, text_at(other)) for each in members for other in around.tested_like(site)
        ):
            yield from (Edge(repr(each), FAIR, "member") for each in members if _finds(each, text))
    if len(text) == 1:
        yield Edge("a single character", around.weight(FAINT, FAIR, if_it_says=_ABOUT_LETTERS))
    if around.hints.says(_ABOUT_LETTERS):
        yield from _of_letters(text)


def _of_case(text: str, around: Around) -> Iterator[Edge]:
    usual = FAIR if around.hints.does(r"\.(lower|upper|casefold|title|capitalize)\(") else WEAK
    weight = around.weight(usual, GOOD, if_it_says=f"{ABOUT_CASE}|vowel")
    if text.isupper() and len(text) > 1:
        yield Edge("all capitals", min(weight, WEAK), "case")
    if text != text.lower():
        yield Edge("capital letters", weight, "case")
    if text != text.upper():
        yield Edge("lower-case letters", weight, "case")
    if text.islower():
        yield Edge("no capital letter", FAINT, "case")


def _of_words(text: str, around: Around) -> Iterator[Edge]:
    words = text.split()
    strong = around.weight(WEAK, GOOD, if_it_says=_ABOUT_WORDS)
    mild = around.weight(FAINT, FAIR, if_it_says=_ABOUT_WORDS)
    if text != text.strip(" "):
        yield Edge("spaces at the ends", min(strong, FAIR), "spaces")
    if "  " in text.strip():
        yield Edge("two spaces in a row", strong, "spaces")
    if "\n" in text:
        yield Edge("a line break", FAINT, "spaces")
    yield Edge("a single word" if len(words) == 1 else "several words", min(mild, WEAK), "words")
    if len({word.lower() for word in words}) < len(words):
        yield Edge("a repeated word", around.weight(FAINT, FAIR, if_it_says=ABOUT_REPEATS))
    if re.search(r"\w[!,.?]( |$)", text):
        yield Edge("punctuation", strong, "signs")
    if re.search(r"[a-z]-[a-z]", text):
        yield Edge("a hyphen", min(mild, WEAK), "signs")
    if re.search(r"\d", text):
        yield Edge("digits", around.weight(FAINT, FAIR, if_it_says="digit|letter|alpha"), "digits")
    else:
        yield Edge("no digit", around.weight(FAINT, FAIR, if_it_says="digit|number"), "digits")
    if re.search(r"(?<![\d.])0(?![\d.])", text):
        yield Edge("a zero in the text", WEAK, "digits")
    if re.search(r"(?<!\w)-\d", text):
        yield Edge("a minus sign", WEAK, "digits")
    if re.search(r"(?<![\d.])0\d", text):
        yield Edge("a leading zero", FAINT, "digits")
    if not text.isascii():
        yield Edge("an accented letter", around.weight(FAINT, FAIR, if_it_says="slug|ascii|accent"))


def _of_signs(text: str, site: Site, around: Around) -> Iterator[Edge]:
    """Separators, and other signs that the tests or the function have."""
    tested = [text_at(each) for each in around.tested_like(site)]
    for sign in _signs(site, around):
        weight = FAIR if sign in around.hints.marks else FAINT
        lesser = min(weight, WEAK)
        if sign not in text:
            yield Edge(f"a text without {sign!r}", weight, sign)
        elif text.count(sign) > max(each.count(sign) for each in tested):
            words = f"an extra {sign!r}" if sign in "".join(tested) else f"a text with {sign!r}"
            yield Edge(words, GOOD if sign in around.hints.marks else FAINT, sign)
        if sign * 2 in text:
            yield Edge(f"{sign!r} twice in a row", lesser, sign)
        if text.startswith(sign):
            yield Edge(f"{sign!r} at the start", lesser, sign)
        if text.endswith(sign):
            yield Edge(f"{sign!r} at the end", lesser, sign)
        if f" {sign} " in text:
            yield Edge(f"spaces around {sign!r}", lesser, "spaces")


def _of_letters(text: str) -> Iterator[Edge]:
    if len(set(text)) < len(text):
        yield Edge("a repeated character", FAIR, "repeat")
    if re.search(r"(.)\1", text):
        yield Edge("the same character twice in a row", WEAK, "repeat")
    if len(text) > 1 and len(set(text)) == 1:
        yield Edge("only one character, repeated", WEAK, "repeat")
    yield Edge("an odd length" if len(text) % 2 else "an even length", FAINT, "parity")


def simpler(site: Site, around: Around) -> Iterator[str]:
    text = text_at(site)
    separator = "\n" if "\n" in text else " "
    for parts in without_a_part(text.split(separator)):
        yield _as_code(separator.join(parts), site)


def _is_a_key(site: Site, around: Around) -> bool:
    """A program makes such a text, so it is seldom empty or in the wrong case."""
    return bool(_A_KEY.fullmatch(site.place.name)) or around.hints.uses.is_a_label(site.place.name)


def _signs(site: Site, around: Around) -> list[str]:
    tested = "".join(text_at(each) for each in around.tested_like(site))
    marks = around.hints.marks
    present = sorted(
        set(re.findall(r"[^\w\s]|_", tested)), key=lambda each: (each not in marks, each)
    )
    return present[:_MOST_SIGNS] or marks[:_MOST_SIGNS]


def _table_of(site: Site, around: Around) -> list[str]:
    """The one from which the tests take this value, if there is one."""
    tested = {text_at(each).lower() for each in around.tested_like(site)}
    tables = (table for table in around.hints.tables if tested & set(map(str.lower, table)))
    return max(tables, key=len, default=[])


def _finds(member: str, text: str) -> re.Match[str] | None:
    return re.search(rf"(?<![A-Za-z]){re.escape(member)}(?![A-Za-z])", text)


def _as_code(text: str, site: Site) -> str:
    return repr(text.encode("latin-1", "replace") if site.kind == "bytes" else text)
