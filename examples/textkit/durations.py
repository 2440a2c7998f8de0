def parse_duration(text: str) -> int:
    """Return the number of seconds in a duration made of hours, minutes and seconds.

    >>> parse_duration("45s")
    45
    >>> parse_duration("2m")
    120
    >>> parse_duration("1h30m")
    5400
    """
    raise NotImplementedError
