from datetime import date, datetime, time

from pantry import rota
from pantry.rota import Shift

MORNING = Shift(datetime(2024, 5, 11, 9), datetime(2024, 5, 11, 12, 30), "member1")
LUNCH = Shift(datetime(2024, 5, 11, 12), datetime(2024, 5, 11, 14), "member2")
AFTERNOON = Shift(datetime(2024, 5, 11, 15), datetime(2024, 5, 11, 17), "member1")


def test_hours():
    assert MORNING.hours() == 3.5


def test_overlaps():
    assert MORNING.overlaps(LUNCH)
    assert not MORNING.overlaps(AFTERNOON)


def test_hours_by_volunteer():
    totals = rota.hours_by_volunteer([MORNING, LUNCH, AFTERNOON])
    assert totals == {"member1": 5.5, "member2": 2.0}


def test_parse_time_range():
    assert rota.parse_time_range("09:00-12:30") == (time(9), time(12, 30))


def test_next_delivery_day():
    assert rota.next_delivery_day(date(2024, 5, 6)) == date(2024, 5, 9)


def test_format_duration():
    assert rota.format_duration(150) == "2h 30m"
    assert rota.format_duration(45) == "45m"


def test_assign_in_turn():
    days = [date(2024, 5, 4), date(2024, 5, 11), date(2024, 5, 18)]
    assigned = rota.assign_in_turn(days, ["member1", "member2"])
    assert [assigned[day] for day in days] == ["member1", "member2", "member1"]
