"""Dates, with or without a time of day."""

import ast
import calendar
import contextlib
import datetime
from collections.abc import Iterator
from typing import Any

from lsr.review.examples.edges.edge import FAINT, FAIR, GOOD, WEAK, Around, Edge
from lsr.review.examples.sites import Site

_ABOUT_WEEKS = r"weekday|weekend|business|working|workday|(mon|fri|satur|sun)day"
_READS_THE_CALENDAR = r"\.(day|month|year)\b|\.replace\(|calendar|strftime|\b36[56]\b"
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")
_DAY = datetime.timedelta(days=1)
_HOUR = datetime.timedelta(hours=1)


def moment_at(site: Site) -> datetime.datetime:
    """Without its time zone."""
    numbers: list[Any] = [each.value for each in _numbers_of(site)]
    return datetime.datetime(*numbers)


def _numbers_of(site: Site) -> list[ast.Constant]:
    assert isinstance(site.node, ast.Call)
    return [each for each in site.node.args if isinstance(each, ast.Constant)]


def others(site: Site, around: Around) -> Iterator[str]:
    node = site.node
    assert isinstance(node, ast.Call)
    fields = _FIELDS[: len(_numbers_of(site))]
    step = _HOUR if "hour" in fields else _DAY
    with contextlib.suppress(ValueError, OverflowError):  # It is at an end of the calendar.
        for moment in _near(moment_at(site), step, around):
            numbers = [ast.Constant(getattr(moment, field)) for field in fields]
            arguments = [*numbers, *node.args[len(fields) :]]
            yield ast.unparse(ast.Call(node.func, arguments, node.keywords))


def _near(
    moment: datetime.datetime, step: datetime.timedelta, around: Around
) -> Iterator[datetime.datetime]:
    for other in (moment_at(each) for each in around.beside if each.kind == "date"):
        yield from (other, other + step, other - step)
        yield from (other + span if moment > other else other - span for span in around.hints.spans)
        if around.hints.does(_READS_THE_CALENDAR):
            anniversary = moment.replace(month=other.month, day=min(other.day, 28))
            yield from (anniversary, anniversary - _DAY)
    if around.hints.does(_READS_THE_CALENDAR):
        _, days_in_month = calendar.monthrange(moment.year, moment.month)
        yield from (moment.replace(day=days_in_month), moment.replace(month=1, day=31))
        yield from (moment.replace(month=12, day=31), moment.replace(moment.year // 4 * 4, 2, 29))
    for weekday in (calendar.FRIDAY, calendar.SATURDAY):
        yield moment + (weekday - moment.weekday()) * _DAY
    yield from (moment + step, moment - step)


def edges(site: Site, around: Around) -> Iterator[Edge]:
    date = moment_at(site)
    _, days_in_month = calendar.monthrange(date.year, date.month)
    knows_of_weeks = around.hints.says(_ABOUT_WEEKS) or around.hints.does(r"weekday\(")
    if knows_of_weeks and date.weekday() >= calendar.FRIDAY:
        yield Edge("a Friday" if date.weekday() == calendar.FRIDAY else "a weekend", GOOD)
    # Adding and subtracting days is right on any date.
    if not around.hints.does(_READS_THE_CALENDAR):
        return
    if (date.month, date.day) == (2, 29):
        yield Edge("a leap day", around.weight(WEAK, FAIR, if_it_says="year|month"), "end")
    if (date.month, date.day) == (12, 31):
        yield Edge("the end of a year", around.weight(FAINT, GOOD, if_it_says="month|quarter"))
    if date.day == days_in_month:
        yield Edge("the end of a month", around.weight(FAINT, GOOD, if_it_says="month"), "end")


def simpler(site: Site, around: Around) -> Iterator[str]:
    return iter(())
