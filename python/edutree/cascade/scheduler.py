"""Running members' fits: on threads, on a cluster, or against the clock."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from joblib import delayed
from joblib.parallel import get_active_backend

from edutree.cascade.libraries import single_threaded_libraries
from edutree.cascade.members.base import Fitted, FoldTask, Member, Stop
from edutree.cascade.members.boosters import Booster
from edutree.cascade.members.forests import Forest
from edutree.runtime import in_parallel


class Batch(NamedTuple):
    """A member, and what makes each of its tasks. A task's rows are copied only when it runs."""

    member: Member
    tasks: Sequence[Callable[[], FoldTask]]


class Timed(NamedTuple):
    fitted: Fitted
    seconds: float


@dataclass
class Scheduler:
    threads: int
    deadline: float
    step: Callable[[str], None]
    stop: Stop = field(default_factory=Stop)
    # The least time that a member has taken under a time limit, once there is one.
    _quickest: float | None = None

    @property
    def has_limit(self) -> bool:
        return math.isfinite(self.deadline)

    def run(self, batches: Sequence[Batch]) -> list[list[Timed] | None]:
        """Each batch's results, or None for one that the time limit left no room for."""
        if not self.has_limit:
            return list(self._run(batches, math.inf))
        results: list[list[Timed] | None] = [None] * len(batches)
        order = sorted(range(len(batches)), key=lambda place: batches[place].member.cost)
        for place in order:
            started = time.monotonic()
            left = self.deadline - started
            # A dearer member would overrun, as some of its work cannot be cut short.
            if self._quickest is not None and left < 1.5 * self._quickest:
                break
            # A member leaves time for those after it, and the last one for the blend.
            share = 0.7 if place == order[-1] else 0.5
            (results[place],) = self._run([batches[place]], share * left)
            self._quickest = min(self._quickest or math.inf, time.monotonic() - started)
        return results

    def _run(self, batches: Sequence[Batch], seconds: float) -> list[list[Timed]]:
        backend, _ = get_active_backend(prefer="threads")
        local = getattr(backend, "supports_sharedmem", False)
        results: list[list[Timed]] = [[] for _ in batches]
        places, queue = [], []
        for place in sorted(range(len(batches)), key=lambda place: _turn(batches[place].member)):
            member, tasks = batches[place]
            for task in tasks:
                if local and isinstance(member, Forest):
                    # It brings its own threads, and hears Ctrl-C only on the calling one.
                    results[place].append(_fit(member, task, self.threads, seconds / len(tasks)))
                    self.step(member.name)
                else:
                    turns = math.ceil(len(tasks) / self.threads)
                    places.append(place)
                    queue.append(delayed(_fit)(member, task, 1, seconds / turns))
        n_jobs = self.threads if local else -1
        finished = in_parallel(queue, n_jobs, prefer="threads", batch_size=1) if queue else iter(())
        for place, result in zip(places, finished, strict=True):
            results[place].append(result)
            self.step(batches[place].member.name)
        return results


def _turn(member: Member) -> tuple[bool, int]:
    """The longest go first, so that no thread is left alone with one at the end.

    A booster mostly takes longest, though its `cost` is low, since it also gains the most.
    """
    return not isinstance(member, Booster), -member.cost


def _fit(member: Member, make_task: Callable[[], FoldTask], threads: int, seconds: float) -> Timed:
    started = time.monotonic()
    task = replace(make_task(), threads=threads, deadline=started + seconds)
    # The caller's limits do not reach another process, nor all of them another thread.
    with single_threaded_libraries():
        return Timed(member.fit(task), time.monotonic() - started)
