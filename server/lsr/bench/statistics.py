"""pass@k, and paired comparisons with bootstrap intervals over tasks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 5000
Array = NDArray[np.float64]


def pass_at_k(runs: int, passing: int, k: int) -> float:
    """The chance that k of the runs, drawn without replacement, hold a passing one."""
    return 1 - math.comb(runs - passing, k) / math.comb(runs, k)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def paired(
    pairs: Sequence[tuple[float, float]], compare: Callable[[Array, Array], Array]
) -> Estimate:
    """`compare` of the two means, with a 95% interval from resampling whole pairs."""
    firsts, seconds = np.array(pairs, dtype=float).T
    draws = np.random.default_rng(0).integers(len(pairs), size=(_RESAMPLES, len(pairs)))
    resampled = compare(firsts[draws].mean(axis=1), seconds[draws].mean(axis=1))
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(float(compare(firsts.mean(), seconds.mean())), float(low), float(high))


def difference(first: Array, second: Array) -> Array:
    return first - second


def ratio(first: Array, second: Array) -> Array:
    return first / second
