"""SymphonyQG as a peer, from its authors' library, which picks its kernels at run time."""

from pathlib import Path

import numpy as np
import rabitqlib
from system import Cost, Index, PeerIndex, Search, Setting, System, opened, rising

DEGREE = 32
CONSTRUCTION_WIDTH = 200


class SymphonyQG(System):
    name, version = "SymphonyQG", rabitqlib.__version__

    def indexes(self) -> list[Index]:
        return [Graph(self, f"max_degree={DEGREE} ef_construction={CONSTRUCTION_WIDTH}")]


class Graph(PeerIndex):
    def build_into(self, path: Path) -> Cost:
        base = self.system.base
        graph = rabitqlib.SymqgIndex(
            base.shape[1],
            max_degree=DEGREE,
            ef_construction=CONSTRUCTION_WIDTH,
            metric="ip" if self.data.metric == "dot" else "l2",
            seed=1,
        )
        _, cost = Cost.of(lambda: graph.add(base, num_threads=1))
        graph.save(path)
        return cost

    def open(self) -> rabitqlib.SymqgIndex:
        return rabitqlib.SymqgIndex.load(self.path)

    def size(self) -> int:
        return self.path.stat().st_size - self.data.base.nbytes

    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{"ef_search": width} for width in rising(k, 4096)]]

    def one_by_one(self, queries: np.ndarray) -> np.ndarray:
        return queries[:, None]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        search, width = opened(self).search, setting["ef_search"]
        if threads == 1:  # a keyword costs its binding time
            return lambda queries: search(queries, k, width)[0]
        return lambda queries: search(queries, k, width, num_threads=threads)[0]
