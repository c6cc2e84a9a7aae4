"""ScaNN as a peer, with SOAR where it allows that: for inner products."""

import math
from importlib.metadata import version
from pathlib import Path

from scann import scann_ops_pybind
from system import (
    Cost,
    Index,
    PeerIndex,
    Search,
    Setting,
    System,
    bytes_under,
    opened,
    refine_factors,
    rising,
    usual_lists,
)

TRAINING_POINTS_PER_LEAF = 64
PROJECTED_DIMENSIONS = 128


class Scann(System):
    name, version = "ScaNN", version("scann")

    def indexes(self) -> list[Index]:
        leaves = usual_lists(len(self.data.base))
        # Its PCA fails under l2, so there the smaller index has wider codes instead.
        smaller = {"width": 4} if self.data.metric == "l2" else {"is_projected": True}
        return [Tree(self, leaves), Tree(self, leaves, **smaller)]


class Tree(PeerIndex):
    """Leaves of 4-bit codes, one for `width` dimensions, ranked again by the raw vectors."""

    def __init__(
        self, system: System, leaves: int, width: int = 2, is_projected: bool = False
    ) -> None:
        projection = f"PCA to {PROJECTED_DIMENSIONS}, " if is_projected else ""
        detail = f"{width} dimensions a code" if system.data.metric == "l2" else "SOAR"
        super().__init__(system, f"{projection}{leaves} leaves, {detail}")
        self.leaves, self.width, self.is_projected = leaves, width, is_projected

    def variants(self) -> list[Index]:
        return [Tree(self.system, 2 * self.leaves, self.width, self.is_projected)]

    def build_into(self, path: Path) -> Cost:
        is_l2, is_cosine = self.data.metric == "l2", self.data.metric == "cosine"
        distance = "squared_l2" if is_l2 else "dot_product"
        builder = scann_ops_pybind.builder(self.system.base, 10, distance)
        if self.is_projected:
            builder.pca(PROJECTED_DIMENSIONS, pca_significance_threshold=None)
        builder.tree(
            num_leaves=self.leaves,
            num_leaves_to_search=1,
            training_sample_size=TRAINING_POINTS_PER_LEAF * self.leaves,
            spherical=is_cosine,
            quantize_centroids=True,
            soar_lambda=None if is_l2 else 1.5,
        )
        threshold = 0.2 if is_cosine else math.nan
        builder.score_ah(self.width, anisotropic_quantization_threshold=threshold)
        builder.reorder(100).set_n_training_threads(1)
        tree, cost = Cost.of(builder.build)
        path.mkdir()
        tree.serialize(str(path), relative_path=True)
        return cost

    def open(self) -> scann_ops_pybind.ScannSearcher:
        return scann_ops_pybind.load_searcher(str(self.path))

    def size(self) -> int:
        return bytes_under(self.path) - (self.path / "dataset.npy").stat().st_size

    def ladders(self, k: int) -> list[list[Setting]]:
        counts = rising(1, self.leaves * 3 // 4)
        return [
            [{"leaves": count, "reorder": round(k * factor)} for count in counts]
            for factor in refine_factors(k)
        ]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        tree, reorder, leaves = opened(self), setting["reorder"], setting["leaves"]
        tree.set_num_threads(threads)
        batched = tree.search_batched_parallel if threads > 1 else tree.search_batched
        # The raw binding saves the microseconds of the Python wrapper.
        search = tree.searcher.search if query_count == 1 else batched
        return lambda queries: search(queries, k, reorder, leaves)[0]
