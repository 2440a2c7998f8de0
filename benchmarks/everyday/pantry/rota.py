"""Volunteer shifts and opening times."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta


@dataclass
class Shift:
    start: datetime
    end: datetime
    volunteer: str | None = None

    def hours(self) -> float:
        """Return the length of the shift in hours."""
        return (self.end - self.start).total_seconds() / 3600

    def overlaps(self, other: "Shift") -> bool:
        """Say whether two shifts share any time."""
        return self.start < other.end and other.start < self.end


def hours_by_volunteer(shifts: list[Shift]) -> dict[str, float]:
    """Total each volunteer's hours, leaving out unfilled shifts."""
    totals: dict[str, float] = {}
    for shift in shifts:
        if shift.volunteer is not None:
            totals[shift.volunteer] = totals.get(shift.volunteer, 0.0) + shift.hours()
    return totals


def parse_time_range(text: str) -> tuple[time, time]:
    """Read opening hours such as '09:00-12:30'."""
    start, end = text.split("-")
    return time.fromisoformat(start.strip()), time.fromisoformat(end.strip())


def next_delivery_day(today: date, weekday: int = 3) -> date:
    """Return the next delivery date after today, Thursday by default."""
    days_ahead = (weekday - today.weekday()) % 7 or 7
    return today + timedelta(days=days_ahead)


def format_duration(minutes: int) -> str:
    """Show a length of time as, for example, '2h 30m'."""
    hours, rest = divmod(minutes, 60)
    if hours and rest:
        return f"{hours}h {rest}m"
    return f"{hours}h" if hours else f"{rest}m"


def assign_in_turn(days: list[date], volunteers: list[str]) -> dict[date, str]:
    """Give each day to the next volunteer on the list."""
    if not volunteers:
        return {}
    return {day: volunteers[i % len(volunteers)] for i, day in enumerate(sorted(days))}
