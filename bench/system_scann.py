"""ScaNN as a peer, with SOAR where it allows that: for inner products."""

import math
from importlib.metadata import version

import numpy as np
from datasets import CACHE, Dataset
from scann import scann_ops_pybind
from system import Cost, Index, Search, Setting, System, normalised, rising

TRAINING_POINTS_PER_LEAF = 64
REORDER_FACTORS = (40, 20, 12, 8, 6, 4, 3, 2)


class Scann(System):
    name = "ScaNN"

    def __init__(self, data: Dataset) -> None:
        self.version = version("scann")
        self.data = data
        self.base, self.queries = (
            normalised(vectors) if data.metric == "cosine" else vectors
            for vectors in (data.base, data.queries)
        )

    def indexes(self, quick: bool) -> list[Index]:
        usual = 2 ** round(math.log2(2 * math.sqrt(len(self.base))))
        leaves = [usual] if quick else [usual // 2, usual, usual * 2]
        return [Tree(self, count, width) for count in leaves for width in (2, 4)]


class Tree(Index):
    """Leaves of 4-bit codes, one for `width` dimensions, ranked again by the raw vectors."""

    def __init__(self, system: Scann, leaves: int, width: int) -> None:
        self.system, self.data, self.leaves, self.width = system, system.data, leaves, width
        self.name = f"{leaves} leaves, {width} dimensions a code"
        folder = f"{self.data.name}-{self.data.metric}-{leaves}-{width}"
        self.path = CACHE / f"scann-{system.version}" / folder
        self.tree = None

    def build(self) -> Cost:
        is_l2 = self.data.metric == "l2"
        builder = scann_ops_pybind.builder(
            self.system.base, 10, "squared_l2" if is_l2 else "dot_product"
        )
        builder.tree(
            num_leaves=self.leaves,
            num_leaves_to_search=1,
            training_sample_size=TRAINING_POINTS_PER_LEAF * self.leaves,
            spherical=self.data.metric == "cosine",
            quantize_centroids=True,
            soar_lambda=None if is_l2 else 1.5,
        )
        threshold = 0.2 if self.data.metric == "cosine" else math.nan
        builder.score_ah(self.width, anisotropic_quantization_threshold=threshold).reorder(100)
        builder.set_n_training_threads(1)
        built = []
        cost = Cost.of(lambda: built.append(builder.build()))
        self.path.mkdir(parents=True, exist_ok=True)
        built[0].serialize(str(self.path))
        return cost

    def size(self) -> int:
        return sum(
            file.stat().st_size for file in self.path.iterdir() if file.name != "dataset.npy"
        )

    def queries(self) -> np.ndarray:
        return self.system.queries

    def ladders(self, k: int) -> list[list[Setting]]:
        return [
            [{"leaves": count, "reorder": k * factor} for count in rising(1, self.leaves // 2)]
            for factor in REORDER_FACTORS
        ]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        if self.tree is None:
            if not self.path.exists():
                self.build()
            self.tree = scann_ops_pybind.load_searcher(str(self.path))
        self.tree.set_num_threads(threads)
        batched = self.tree.search_batched_parallel if threads > 1 else self.tree.search_batched
        # The raw binding saves the microseconds of the Python wrapper.
        search = self.tree.searcher.search if query_count == 1 else batched
        reorder, leaves = int(setting["reorder"]), int(setting["leaves"])

        def run(queries: np.ndarray) -> np.ndarray:
            return search(queries, k, reorder, leaves)[0]

        return run
