"""Faiss as a peer, with every advantage that its Python interface allows."""

import os
from pathlib import Path

import faiss
import numpy as np
from datasets import Dataset
from system import (
    Cost,
    Index,
    PeerIndex,
    Search,
    Setting,
    System,
    opened,
    refine_factors,
    rising,
    usual_lists,
)

TRAINING_POINTS_PER_LIST = 64
PROJECTED_DIMENSIONS = (256, 128, 64)
CONSTRUCTION_WIDTH = 100
FAISS_METRICS = {"l2": faiss.METRIC_L2, "ip": faiss.METRIC_INNER_PRODUCT}


class Faiss(System):
    name, version = "Faiss", faiss.__version__

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        instructions = faiss.SIMDConfig.get_level_name()
        if instructions == "NONE":
            raise SystemExit("Faiss runs without SIMD here, so a comparison would be unfair")
        blas = os.environ.get("OPENBLAS_CORETYPE") or "detected"  # `make bench` names the best
        self.kernels = f"{instructions}, {blas} BLAS"
        # Unit vectors rank alike under both metrics, but quantise differently.
        self.metrics = {"l2": ["l2"], "cosine": ["ip", "l2"], "dot": ["ip"]}[data.metric]

    def indexes(self) -> list[Index]:
        rows, dimension = self.data.base.shape
        keys = [(f"IVF{{}},PQ{dimension // 2}x4fs", metric) for metric in self.metrics]
        if "l2" in self.metrics:  # centring changes inner products
            fewer = [kept for kept in PROJECTED_DIMENSIONS if kept < dimension]
            keys += [(f"PCAR{kept},IVF{{}},PQ{kept // 2}x4fs", "l2") for kept in fewer]
        keys += [("HR,IVF{},RaBitQfs1", metric) for metric in self.metrics]
        lists = [Lists(self, key, metric, usual_lists(rows)) for key, metric in keys]
        # Its scalar quantiser has vector kernels only for whole registers.
        padding = f"Pad{dimension + -dimension % 16}," if dimension % 16 else ""
        return [*lists, Graph(self, f"{padding}HNSW16_SQ8", self.metrics[0])]

    def exact(self) -> tuple[Index, Setting]:
        return Flat(self, "Flat", self.metrics[0]), {}


class FaissIndex(PeerIndex):
    suffix = ""

    def __init__(self, system: System, key: str, metric: str) -> None:
        super().__init__(system, f"{key}{self.suffix} ({metric})")
        self.key, self.metric = key, metric

    def empty(self) -> faiss.Index:
        return faiss.index_factory(self.data.base.shape[1], self.key, FAISS_METRICS[self.metric])

    def training_vectors(self) -> np.ndarray:
        return self.system.base

    def build_into(self, path: Path) -> Cost:
        faiss.omp_set_num_threads(1)
        index, sample, base = self.empty(), self.training_vectors(), self.system.base
        _, cost = Cost.of(lambda: (index.train(sample), index.add(base)))
        faiss.write_index(index, str(path))
        return cost

    def open(self) -> faiss.Index:
        return faiss.read_index(str(self.path))

    def size(self) -> int:
        return self.path.stat().st_size

    def apply(self, setting: Setting, index: faiss.Index) -> None:
        for name, value in setting.items():
            faiss.ParameterSpace().set_index_parameter(index, name, value)

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        faiss.omp_set_num_threads(threads)
        index = opened(self)
        self.apply(setting, index)

        # The raw binding with ready buffers saves the microseconds of `Index.search`.
        search, pointer = index.search_c, faiss.swig_ptr
        self.distances = np.empty((query_count, k), np.float32)
        ids = np.empty((query_count, k), np.int64)
        distances_out, ids_out = pointer(self.distances), pointer(ids)

        def run(queries: np.ndarray) -> np.ndarray:
            search(query_count, pointer(queries), k, distances_out, ids_out)
            return ids

        return run


class Lists(FaissIndex):
    """Inverted lists whose candidates are ranked again by the raw vectors."""

    suffix, is_rebuilt = ",RFlat", True
    tweaks = ({"implem": 11},)  # scans for one query at a time

    def __init__(self, system: System, pattern: str, metric: str, lists: int) -> None:
        super().__init__(system, pattern.format(lists), metric)
        self.pattern, self.lists = pattern, lists

    def variants(self) -> list[Index]:
        counts = (self.lists // 2, self.lists * 2)
        return [Lists(self.system, self.pattern, self.metric, count) for count in counts]

    def ladders(self, k: int) -> list[list[Setting]]:
        return [
            [{"nprobe": count, "k_factor_rf": factor} for count in rising(1, self.lists * 3 // 4)]
            for factor in refine_factors(k)
        ]

    def apply(self, setting: Setting, index: faiss.Index) -> None:
        parameters = dict(setting)
        faiss.downcast_index(faiss.extract_index_ivf(index)).implem = parameters.pop("implem", 0)
        super().apply(parameters, index)

    def training_vectors(self) -> np.ndarray:
        order = np.random.default_rng(0).permutation(len(self.system.base))
        return self.system.base[order[: TRAINING_POINTS_PER_LIST * self.lists]]

    def open(self) -> faiss.Index:
        # Attached here, so that neither the cache nor Faiss's build time and size pay for a copy.
        return faiss.IndexRefineFlat(super().open(), faiss.swig_ptr(self.system.base))


class Graph(FaissIndex):
    def empty(self) -> faiss.Index:
        index = super().empty()
        self.apply({"efConstruction": CONSTRUCTION_WIDTH}, index)
        return index

    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{"efSearch": width} for width in rising(k, 4096)]]


class Flat(FaissIndex):
    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{}]]

    def open(self) -> faiss.Index:
        index = self.empty()
        index.add(self.system.base)
        return index
