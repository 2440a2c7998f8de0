from datetime import date

from pantry import stock
from pantry.stock import Batch


def test_days_left():
    assert Batch("milk", 12, date(2024, 5, 10)).days_left(date(2024, 5, 6)) == 4


def test_take():
    batch = Batch("lentils", 20)
    assert batch.take(6) == 6
    assert batch.quantity == 14


def test_expiring_soon():
    batches = [Batch("milk", 12, date(2024, 5, 8)), Batch("cheddar", 5, date(2024, 6, 20))]
    assert stock.expiring_soon(batches, date(2024, 5, 6)) == ["milk"]


def test_parse_count_sheet():
    assert stock.parse_count_sheet("Oats: 14\nRed lentils: 8\n") == {"oats": 14, "red lentils": 8}


def test_shortfalls():
    assert stock.shortfalls({"oats": 4, "rice": 15}, {"oats": 10, "rice": 12}) == {"oats": 6}


def test_cases_needed():
    assert stock.cases_needed(30, 12) == 3
    assert stock.cases_needed(24, 6) == 4


def test_average_weekly_sales():
    assert stock.average_weekly_sales([9, 12, 14, 10, 14]) == 12.5
