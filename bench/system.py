"""What the search benchmark needs of a system. A peer implements `System` and `PeerIndex`."""

import ctypes
import gc
import json
import math
import re
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from datasets import CACHE, Dataset

Setting = dict[str, float]

# From one query, or a matrix of them, to the ids found. The next call may overwrite the result.
Search = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # how far the resident memory rose

    @classmethod
    def of(cls, work: Callable[[], Any]) -> tuple[Any, "Cost"]:
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # or the work would reuse freed memory unseen
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        peak, wall, cpu = _peak_bytes(), time.perf_counter(), time.process_time()
        made = work()
        return made, cls(
            time.perf_counter() - wall, time.process_time() - cpu, _peak_bytes() - peak
        )


class System(ABC):
    """A library, set up for one data set."""

    name: str
    version: str
    kernels = ""  # the instruction set in use, if the library tells
    timed_calls: int | None = None  # how many single queries to time, if not all

    def __init__(self, data: Dataset) -> None:
        self.data = data

    @abstractmethod
    def indexes(self) -> list["Index"]:
        """The candidates for the system's fastest index, the most accurate first."""

    def exact(self) -> tuple["Index", Setting] | None:
        """Its brute-force search, if that is one to compare with."""
        return None

    def prepared(self, vectors: np.ndarray) -> np.ndarray:
        """In the form that suits the library best. This is not timed."""
        return normalised(vectors) if self.data.metric == "cosine" else vectors

    @cached_property
    def base(self) -> np.ndarray:
        return self.prepared(self.data.base)

    @cached_property
    def queries(self) -> np.ndarray:
        return self.prepared(self.data.queries)


class Index(ABC):
    """One way in which a system can index a set."""

    is_rebuilt = True  # whether its build is timed again in every run
    tweaks: tuple[Setting, ...] = ()  # additions to a setting that may change only its speed

    def __init__(self, system: System, name: str) -> None:
        self.system, self.data, self.name = system, system.data, name
        self.notes: dict[str, Any] = {}

    @abstractmethod
    def build(self) -> Cost:
        """Builds it anew, on one thread."""

    @abstractmethod
    def open(self) -> Any:
        """The library's own object for the built index. `opened` keeps it."""

    @abstractmethod
    def size(self) -> int:
        """Its bytes, without any copy of the raw vectors."""

    @abstractmethod
    def ladders(self, k: int) -> list[list[Setting]]:
        """The settings to try. Effort and recall rise along each ladder, and at the same step
        fall from one ladder to the next."""

    @abstractmethod
    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        """Valid until the system is asked for another. Each call passes `query_count` queries."""

    def one_by_one(self, queries: np.ndarray) -> np.ndarray:
        """An array whose items are single queries, in the shape that the library wants."""
        return queries

    def variants(self) -> list["Index"]:
        """Others to try if this one is the system's fastest."""
        return []

    def noted(self, key: str, measure: Callable[[], Any]) -> Any:
        if key not in self.notes:
            self.notes[key] = measure()
        return self.notes[key]


class PeerIndex(Index):
    """Built once into the cache, where it stays with its cost and its tuning."""

    is_rebuilt = False

    def __init__(self, system: System, name: str) -> None:
        super().__init__(system, name)
        library, data = f"{system.name}-{system.version}", f"{self.data.name}-{self.data.metric}"
        self.folder = CACHE / "peers" / library / data / re.sub(r"\W+", "-", name).strip("-")
        self.path, self.notes_path = self.folder / "index", self.folder / "notes.json"

    @abstractmethod
    def build_into(self, path: Path) -> Cost:
        """Writes a file or folder. The cost leaves that out, if it is a step of its own."""

    def build(self) -> Cost:
        print(f"{self.data.name}: building {self.system.name} {self.name}", file=sys.stderr)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=self.folder.parent) as scratch:
            folder = Path(scratch, "folder")
            folder.mkdir()
            cost = self.build_into(folder / self.path.name)
            if not self.folder.exists():
                (folder / self.notes_path.name).write_text(json.dumps({"build": asdict(cost)}))
                folder.rename(self.folder)
        return cost

    def first_build(self) -> Cost:
        if not self.folder.exists():
            self.build()
        self.notes = self.notes or json.loads(self.notes_path.read_text())
        return Cost(**self.notes["build"])

    def noted(self, key: str, measure: Callable[[], Any]) -> Any:
        self.first_build()
        if key not in self.notes:
            self.notes[key] = measure()
            unfinished = self.notes_path.with_suffix(".unfinished")
            unfinished.write_text(json.dumps(self.notes, indent=0))
            unfinished.replace(self.notes_path)
        return self.notes[key]


@lru_cache(maxsize=16)  # most hold a copy of the raw vectors
def opened(index: Index) -> Any:
    return index.open()


def normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def rising(first: int, last: int) -> list[int]:
    """Whole numbers about 5% apart."""
    steps = math.ceil(math.log(last / first, 1.05)) + 1
    return sorted({round(value) for value in np.geomspace(first, last, steps)})


def usual_lists(rows: int) -> int:
    return 2 ** round(math.log2(2 * math.sqrt(rows)))


def refine_factors(k: int) -> list[float]:
    """How many candidates for each neighbour to rank again by the raw vectors."""
    return [factor for factor in (40, 24, 16, 12, 8, 6, 4, 3, 2, 1.5) if factor * k <= 1200]


def bytes_under(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
