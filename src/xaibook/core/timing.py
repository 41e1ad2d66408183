"""Timing several things fairly on a machine that may be doing something else."""

import statistics
import time
from collections.abc import Callable, Mapping

_WARM_UP_ROUNDS = 2


def median_seconds(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each call's median time. They take turns, so a busy moment slows them all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(_WARM_UP_ROUNDS + rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[_WARM_UP_ROUNDS:]) for name, taken in times.items()}
