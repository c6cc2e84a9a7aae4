"""hnswlib as a peer, with the settings of its own examples. pip compiles it for this processor."""

from importlib.metadata import version
from pathlib import Path

import hnswlib
import numpy as np
from system import Cost, Index, PeerIndex, Search, Setting, System, opened, rising

LINKS = 16
CONSTRUCTION_WIDTH = 200


class Hnswlib(System):
    name, version = "hnswlib", version("hnswlib")

    def indexes(self) -> list[Index]:
        return [Graph(self, f"M={LINKS} ef_construction={CONSTRUCTION_WIDTH}")]

    def prepared(self, vectors: np.ndarray) -> np.ndarray:
        """Its widest kernels need a multiple of 16 dimensions."""
        return np.pad(super().prepared(vectors), [(0, 0), (0, -vectors.shape[1] % 16)])


class Graph(PeerIndex):
    def empty(self) -> hnswlib.Index:
        return hnswlib.Index("l2" if self.data.metric == "l2" else "ip", self.system.base.shape[1])

    def build_into(self, path: Path) -> Cost:
        graph, base = self.empty(), self.system.base

        def fill() -> None:
            graph.init_index(len(base), M=LINKS, ef_construction=CONSTRUCTION_WIDTH)
            graph.add_items(base, num_threads=1)

        _, cost = Cost.of(fill)
        graph.save_index(str(path))
        return cost

    def open(self) -> hnswlib.Index:
        graph = self.empty()
        graph.load_index(str(self.path))
        return graph

    def size(self) -> int:
        return self.path.stat().st_size - self.system.base.nbytes

    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{"ef": width} for width in rising(k, 4096)]]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        opened(self).set_ef(setting["ef"])
        search = opened(self).knn_query
        return lambda queries: search(queries, k, threads)[0]
