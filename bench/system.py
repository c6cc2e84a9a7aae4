"""What the search benchmark needs of a system. A new peer implements these two classes."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from datasets import Dataset

FINALISTS = 2  # how many of a system's indexes are timed: tuning ranks close ones only roughly

Setting = dict[str, float]

# From one query, or a matrix of them, to the ids found. The next call may overwrite the result.
Search = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float

    @classmethod
    def of(cls, work: Callable[[], object]) -> "Cost":
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        return cls(time.perf_counter() - wall, time.process_time() - cpu)


class Index(ABC):
    """One way in which a system can index a set."""

    name: str
    data: Dataset

    @abstractmethod
    def build(self) -> Cost:
        """Builds it anew, on one thread."""

    @abstractmethod
    def size(self) -> int:
        """Its bytes, without any copy of the raw vectors."""

    @abstractmethod
    def ladders(self, k: int) -> list[list[Setting]]:
        """The settings to try. Effort and recall rise along each ladder, and fall from one ladder
        to the next."""

    @abstractmethod
    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        """Valid until the system is asked for another. Each call passes `query_count` queries."""

    def queries(self) -> np.ndarray:
        """The set's queries in the form that the index wants, prepared outside the timing."""
        return self.data.queries


class System(ABC):
    """A library, set up for one data set."""

    name: str
    version: str  # with the instruction set in use; cached results hold for one version

    @abstractmethod
    def indexes(self, quick: bool) -> list[Index]:
        """The candidates for the system's fastest index."""

    def exact(self) -> tuple[Index, Setting] | None:
        """Its brute-force search, if that is one to compare with."""
        return None


def normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def rising(first: int, last: int) -> list[int]:
    """Whole numbers about 5% apart."""
    steps = math.ceil(math.log(last / first, 1.05)) + 1
    return sorted({round(value) for value in np.geomspace(first, last, steps)})
