"""A strategy and its parameters, written as `lsr-paper:c=2:n=10`."""

from dataclasses import dataclass

from lsr.api import STRATEGIES, LsrError
from lsr.api.measuring import PARTS, Parameters

_KEYS = {"c", "m", "n", "t", "without"}


@dataclass(frozen=True)
class Variant:
    label: str
    strategy: str
    parameters: Parameters

    @classmethod
    def parse(cls, label: str) -> "Variant":
        name, *pairs = label.split(":")
        if name not in STRATEGIES:
            raise LsrError(f"There is no strategy {name!r}", f"choose from {', '.join(STRATEGIES)}")
        try:
            return cls(label, name, _parameters(pairs))
        except ValueError:
            raise LsrError(
                f"{label!r} has a bad parameter",
                f"give numbers for c, m, n or t, or without= and some of {'+'.join(PARTS)}",
            ) from None


def _parameters(pairs: list[str]) -> Parameters:
    """Raises ValueError for a bad one."""
    given = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        given[key] = value
    without = frozenset(part for part in given.get("without", "").split("+") if part)
    children = int(given["m"]) if "m" in given else None
    has_no_children = children is not None and children < 1
    if has_no_children or not _KEYS.issuperset(given) or not without.issubset(PARTS):
        raise ValueError
    return Parameters(
        exploration=float(given.get("c", Parameters.exploration)),
        children=children,
        rollouts=int(given["n"]) if "n" in given else None,
        temperature=float(given.get("t", Parameters.temperature)),
        without=without,
    )
