"""Telling a mistyped name from a new one that is only similar, as `parse_books` to `parse_book`."""

_SHORTEST = 5


def is_a_slip(name: str, known: str) -> bool:
    """A letter inside it is missing, doubled or swapped with its neighbour.

    Another letter in its place often makes another word, as in `get_x` and `set_x`.
    """
    if name == known or len(known) < _SHORTEST:
        return False
    for at in range(1, len(known) - 1):
        missing = known[:at] + known[at + 1 :]
        doubled = known[: at + 1] + known[at:]
        swapped = known[:at] + known[at + 1] + known[at] + known[at + 2 :]
        is_inside_a_word = known[at - 1 : at + 2].isalpha()
        if is_inside_a_word and name in (missing, doubled, swapped):
            return True
    return False
