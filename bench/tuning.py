"""Finds the least effort at which each index reaches a recall, and how fast it then is."""

import json
import math
import sys
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from system import Cost, Index, Setting

# Enough queries to rank settings by speed. Recall is always judged on all of them.
TIMED_QUERIES = 200
# A ladder this much slower than the best so far ends the search: the peak has been passed.
GIVE_UP_RATIO = 1.25


@dataclass(frozen=True)
class Contender:
    index: Index
    setting: Setting

    def __str__(self) -> str:
        return " ".join([self.index.name, *(f"{k}={v}" for k, v in self.setting.items())])

    def run(self, k: int, threads: int, batch: bool, count: int | None = None) -> Cost:
        """Times the first `count` queries."""
        queries = self.index.queries()[:count]
        search = self.index.searcher(self.setting, k, threads, len(queries) if batch else 1)
        calls = [queries] if batch else list(queries)

        def work() -> None:
            for call in calls:
                search(call)

        return Cost.of(work)

    def recall(self, k: int, batch: bool) -> float:
        queries = self.index.queries()
        search = self.index.searcher(self.setting, k, 1, len(queries) if batch else 1)
        ids = search(queries) if batch else np.array([search(query).copy() for query in queries])
        return self.index.data.recall(ids.reshape(len(queries), k))


class Tuner:
    """Remembers builds and tuning in the file `path`, if there is one."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.known = json.loads(path.read_text()) if path and path.exists() else {}

    def build_cost(self, index: Index) -> Cost:
        return Cost(**self._remembered(f"{index.name}: build", lambda: asdict(index.build())))

    def ranked(self, indexes: list[Index], k: int, recall: float, batch: bool) -> list[Contender]:
        """Each index that can reach the recall, at its best setting, fastest first."""
        mode = "batch" if batch else "single"
        found = []
        for index in indexes:
            trials = self.trials(index, k, recall)
            if trials:
                best = max(trials, key=lambda trial: trial[mode])
                found.append((best[mode], Contender(index, best["setting"])))
        return [contender for _, contender in sorted(found, key=lambda pair: -pair[0])]

    def trials(self, index: Index, k: int, recall: float) -> list[dict]:
        """The settings that just reach the recall, with their queries a CPU second."""
        self.build_cost(index)
        return self._remembered(f"{index.name}: {recall}@{k}", lambda: _tune(index, k, recall))

    def _remembered(self, key: str, compute: Callable):
        if key not in self.known:
            print(f"  {key}", file=sys.stderr)
            self.known[key] = compute()
            if self.path:
                self.path.write_text(json.dumps(self.known, indent=1))
        return self.known[key]


def _tune(index: Index, k: int, recall: float) -> list[dict]:
    def reaches(setting: Setting) -> bool:
        return Contender(index, setting).recall(k, batch=True) >= recall

    trials, fastest = [], 0.0
    for ladder in index.ladders(k):
        step = bisect_left(ladder, True, key=reaches)
        if step == len(ladder):
            break
        contender = Contender(index, ladder[step])
        single, batch = _speed(contender, k, batch=False), _speed(contender, k, batch=True)
        trials.append({"setting": contender.setting, "single": single, "batch": batch})
        if single * GIVE_UP_RATIO < fastest:
            break
        fastest = max(fastest, single)
    return trials


def _speed(contender: Contender, k: int, batch: bool) -> int:
    """By CPU time, so that other work on the machine does not choose the setting."""
    count = len(contender.index.queries()) if batch else TIMED_QUERIES
    seconds = min(contender.run(k, 1, batch, count).cpu_seconds for _ in range(2))
    return math.floor(count / seconds)
