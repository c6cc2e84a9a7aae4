"""Faiss as a peer, with every advantage that its Python interface allows."""

import math
import os
from functools import lru_cache

import faiss
import numpy as np
from datasets import CACHE, Dataset
from system import FINALISTS, Cost, Index, Search, Setting, System, normalised, rising

TRAINING_POINTS_PER_LIST = 64
REFINE_FACTORS = (40, 20, 12, 8, 6, 4, 3, 2, 1.5)
PROJECTED_DIMENSIONS = (64, 128, 256)
FAISS_METRICS = {"l2": faiss.METRIC_L2, "ip": faiss.METRIC_INNER_PRODUCT}


class Faiss(System):
    name = "Faiss"

    def __init__(self, data: Dataset) -> None:
        instructions = faiss.SIMDConfig.get_level_name()
        if instructions == "NONE":
            raise SystemExit("Faiss runs without SIMD here, so a comparison would be unfair")
        blas = os.environ.get("OPENBLAS_CORETYPE") or "detected"  # `make bench` names the best
        self.version = f"{faiss.__version__} {instructions}, {blas} BLAS"
        self.data = data
        self.base, self.queries = (
            normalised(vectors) if data.metric == "cosine" else vectors
            for vectors in (data.base, data.queries)
        )
        # Unit vectors rank alike under both metrics, but quantise differently.
        self.metrics = {"l2": ["l2"], "cosine": ["l2", "ip"], "dot": ["ip"]}[data.metric]

    def indexes(self, quick: bool) -> list[Index]:
        rows, dimension = self.base.shape
        usual = 2 ** round(math.log2(2 * math.sqrt(rows)))
        found: list[Index] = []
        for lists in [usual] if quick else [usual // 2, usual, usual * 2]:
            plain = (f"IVF{lists},PQ{dimension // 2}x4fs", f"HR,IVF{lists},RaBitQfs1")
            found += [Lists(self, key, metric, lists) for key in plain for metric in self.metrics]
            found += [
                Lists(self, f"PCAR{kept},IVF{lists},PQ{kept // 2}x4fs", "l2", lists)
                for kept in PROJECTED_DIMENSIONS
                if kept < dimension and "l2" in self.metrics  # centring changes inner products
            ]
        if not quick:
            found.append(Graph(self, "HNSW16_SQ8", self.metrics[-1]))
        return found

    def exact(self) -> tuple[Index, Setting]:
        return Flat(self, "Flat", self.metrics[-1]), {}


class FaissIndex(Index):
    def __init__(self, system: Faiss, key: str, metric: str) -> None:
        self.system, self.data, self.key, self.metric = system, system.data, key, metric
        self.name = f"{key} ({metric})"
        folder = CACHE / f"faiss-{faiss.__version__}" / f"{self.data.name}-{self.data.metric}"
        self.path = folder / f"{key}-{metric}.index"

    def build(self) -> Cost:
        faiss.omp_set_num_threads(1)
        index = self.empty()
        cost = Cost.of(lambda: self.fill(index))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = self.path.with_suffix(".unfinished")
        faiss.write_index(index, str(unfinished))
        unfinished.replace(self.path)
        return cost

    def size(self) -> int:
        return self.path.stat().st_size

    def queries(self) -> np.ndarray:
        return self.system.queries

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        faiss.omp_set_num_threads(threads)
        index = _loaded(self)
        for name, value in setting.items():
            faiss.ParameterSpace().set_index_parameter(index, name, value)

        # The raw binding with ready buffers saves the microseconds of `Index.search`.
        search, pointer = index.search_c, faiss.swig_ptr
        self.distances = np.empty((query_count, k), np.float32)
        ids = np.empty((query_count, k), np.int64)
        distances_out, ids_out = pointer(self.distances), pointer(ids)

        def run(queries: np.ndarray) -> np.ndarray:
            search(query_count, pointer(queries), k, distances_out, ids_out)
            return ids

        return run

    def empty(self) -> faiss.Index:
        return faiss.index_factory(self.data.base.shape[1], self.key, FAISS_METRICS[self.metric])

    def fill(self, index: faiss.Index) -> None:
        index.train(self.training_vectors())
        index.add(self.system.base)

    def training_vectors(self) -> np.ndarray:
        return self.system.base

    def load(self) -> faiss.Index:
        if not self.path.exists():
            self.build()
        return faiss.read_index(str(self.path))


class Lists(FaissIndex):
    """Inverted lists whose candidates are ranked again by the raw vectors."""

    def __init__(self, system: Faiss, key: str, metric: str, lists: int) -> None:
        super().__init__(system, key, metric)
        self.name = f"{key},RFlat ({metric})"
        self.lists = lists

    def ladders(self, k: int) -> list[list[Setting]]:
        probes = rising(1, self.lists // 2)
        return [
            [{"nprobe": count, "k_factor_rf": factor} for count in probes]
            for factor in REFINE_FACTORS
        ]

    def training_vectors(self) -> np.ndarray:
        order = np.random.default_rng(0).permutation(len(self.system.base))
        return self.system.base[order[: TRAINING_POINTS_PER_LIST * self.lists]]

    def load(self) -> faiss.Index:
        # Attached here, so that neither the cache nor Faiss's build time and size pay for a copy.
        return faiss.IndexRefineFlat(super().load(), faiss.swig_ptr(self.system.base))


class Graph(FaissIndex):
    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{"efSearch": width} for width in rising(k, 4096)]]


class Flat(FaissIndex):
    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{}]]

    def load(self) -> faiss.Index:
        index = self.empty()
        index.add(self.system.base)
        return index


@lru_cache(maxsize=FINALISTS)  # each holds a copy of the raw vectors
def _loaded(index: FaissIndex) -> faiss.Index:
    return index.load()
