"""Timing several calls beside each other, where one benchmark needs more than one ratio."""

import time


def least_seconds(calls, rounds=3):
    """Each call's best time. They take turns, after a round that warms them up."""
    seconds = {name: [] for name in calls}
    for _ in range(rounds + 1):
        for name, call in calls.items():
            start = time.perf_counter()
            result = call()
            seconds[name].append(time.perf_counter() - start)
            del result  # Freeing a result is no part of making it.
    return {name: min(times[1:]) for name, times in seconds.items()}
