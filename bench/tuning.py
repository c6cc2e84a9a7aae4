"""Finds the settings at which a system's indexes just reach a recall, and roughly how fast."""

import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from system import Index, Search, Setting, System

K, RECALL = 10, 0.95  # the main measure
MODES = (False, True)  # single queries, and a batch
SAMPLE = 200  # enough single queries to rank settings by speed
MARGIN = 1.3  # tuning's times are rough, so a setting is given up only when so much slower
SHORTLIST_MARGIN = 2  # an index so much slower at the main measure is not tried at others
CONTENDERS = 4
LONGEST_STRIDE = 8


@dataclass(frozen=True)
class Contender:
    index: Index
    setting: Setting
    k: int

    def __str__(self) -> str:
        effort = (f"{name}={value}" for name, value in self.setting.items() if value)
        return " ".join([self.index.name, *effort])

    def run(self, batch: bool, threads: int = 1, count: int | None = None) -> "Run":
        """Readies a pass over the first `count` queries."""
        queries = self.index.system.queries[:count]
        search = self.index.searcher(self.setting, self.k, threads, len(queries) if batch else 1)
        calls = [queries] if batch else list(self.index.one_by_one(queries))
        return Run(search, calls, len(queries), self.index.system.timed_calls)

    def trial(self) -> dict[str, float]:
        """The recall of a batch, and its queries a CPU second, which other work disturbs less."""

        def measure() -> dict[str, float]:
            run = self.run(batch=True)
            started = time.process_time()
            ids = run.ids()
            speed = run.count / (time.process_time() - started)
            return {"recall": self.index.data.recall(ids), "speed": round(speed)}

        return self.index.noted(f"k={self.k} {self.setting}", measure)

    def rough_speed(self, batch: bool) -> float:
        def measure() -> int:
            return round(self.run(batch, count=None if batch else SAMPLE).speed(time.process_time))

        speed = self.index.noted(f"k={self.k} {self.setting} {batch=}", measure)
        return max(speed, self.trial()["speed"]) if batch else speed


@dataclass(frozen=True)
class Run:
    search: Search
    calls: list[np.ndarray]
    count: int
    timed_calls: int | None

    def ids(self) -> np.ndarray:
        return np.array([self.search(call).copy() for call in self.calls]).reshape(self.count, -1)

    def speed(self, clock: Callable[[], float] = time.perf_counter, least: float = 0) -> float:
        """Queries a second, over as many passes as fill `least` seconds."""
        search, calls = self.search, self.calls[: self.timed_calls]
        made, started = 0, clock()
        while not made or clock() - started < least:
            for call in calls:
                search(call)
            made += len(calls)
        return made * self.count / len(self.calls) / (clock() - started)


class Tuner:
    def __init__(self, system: System) -> None:
        self.system = system
        indexes = system.indexes()
        found = tune(indexes, K, RECALL)
        winners = dict.fromkeys(
            best.index for batch in MODES for best in by_speed(found, batch)[:1]
        )
        indexes += [variant for winner in winners for variant in winner.variants()]
        self.main = tune(indexes, K, RECALL)
        near = {
            each.index for batch in MODES for each in by_speed(self.main, batch, SHORTLIST_MARGIN)
        }
        self.shortlist = [index for index in indexes if index in near or index is indexes[0]]

    def contenders(self, k: int, recall: float, batch: bool) -> list[Contender]:
        """Those that may be the fastest to reach the recall."""
        found = self.main if (k, recall) == (K, RECALL) else tune(self.shortlist, k, recall)
        ranked = by_speed(found, batch, MARGIN)[:CONTENDERS]
        return ranked + [
            replace(best, setting=best.setting | tweak)
            for best in ranked[:1]
            for tweak in best.index.tweaks
        ]


def by_speed(found: list[Contender], batch: bool, margin: float = 1) -> list[Contender]:
    ranked = sorted(found, key=lambda each: -each.rough_speed(batch))
    return [
        one for one in ranked if margin * one.rough_speed(batch) >= ranked[0].rough_speed(batch)
    ]


def tune(indexes: list[Index], k: int, recall: float) -> list[Contender]:
    found: list[Contender] = []
    for index in indexes:
        step, fastest = 0, 0.0
        for settings in index.ladders(k):
            ladder = [Contender(index, setting, k) for setting in settings]
            # A batch is no slower than single queries, so one below this can win neither race.
            floor = max((each.rough_speed(batch=False) for each in found), default=0) / MARGIN
            step, has_reached = _climb(ladder, step, recall, floor)
            if has_reached:
                found.append(ladder[step])
                speed = ladder[step].trial()["speed"]
                if speed * MARGIN < fastest:
                    break
                fastest = max(fastest, speed)
            elif fastest or step == len(ladder):
                break
    return found


def _climb(ladder: list[Contender], low: int, recall: float, floor: float) -> tuple[int, bool]:
    """The lowest step from `low` not known to fall short, and whether it reaches the recall.

    High steps are slow to try, so it climbs from below, and stops at a speed under `floor`.
    """

    def reaches(contender: Contender) -> bool:
        return contender.trial()["recall"] >= recall

    stride = 1
    while low < len(ladder):
        high = min(low + stride, len(ladder)) - 1
        if reaches(ladder[high]):
            return bisect_left(ladder, True, low, high, key=reaches), True
        low, stride = high + 1, min(2 * stride, LONGEST_STRIDE)
        if ladder[high].trial()["speed"] < floor and ladder[high].rough_speed(batch=True) < floor:
            break
    return low, False
