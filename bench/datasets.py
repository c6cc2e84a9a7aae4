"""The benchmark sets, made once from public data and cached outside the repository.

python bench/datasets.py fashion words glosses
"""

import argparse
import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vecberg" / "bench"
QUERY_COUNT = 1000
SEED = 1
METRICS = ("l2", "cosine", "dot")

FASHION = Path("/usr/share/datasets/fashion-mnist")
WORDNET = Path("/usr/share/wordnet")
WORDS_PACKAGE = "spacy-model-en_core_web_lg=3.8.0"
GLOSS_MODEL = "Xenova/all-MiniLM-L6-v2"
PACKAGE_MODEL = "intfloat/e5-small-v2"

Split = tuple[np.ndarray, np.ndarray]  # base vectors, queries


@dataclass(frozen=True)
class Dataset:
    name: str
    metric: str
    base: np.ndarray
    queries: np.ndarray

    def truth(self, k: int) -> np.ndarray:
        """The positions of each query's k nearest base vectors, nearest first."""
        path = CACHE / f"{self.name}-truth-{self.metric}-{k}.npy"
        if not path.exists():
            _save(path, _brute_force(self, k))
        return np.load(path)

    def distances(self, ids: np.ndarray) -> np.ndarray:
        """In float64, from each query to the base vectors that its row of `ids` names."""
        return np.stack(
            [
                _distances(query[None], self.base[row], self.metric)[0]
                for query, row in zip(self.queries, ids, strict=True)
            ]
        )

    def recall(self, ids: np.ndarray) -> float:
        """The share of the true neighbours in `ids`, which has rows for the first queries."""
        truth = self.truth(ids.shape[1])[: len(ids)]
        return float((truth[:, :, None] == ids[:, None, :]).any(axis=2).mean())

    def rows(self, **others: np.ndarray) -> pa.Table:
        """The base vectors as `emb`, with their positions as `id`."""
        vectors = pa.FixedSizeListArray.from_arrays(self.base.reshape(-1), self.base.shape[1])
        return pa.table({"id": np.arange(len(self.base)), "emb": vectors, **others})


def load(name: str, metric: str | None = None) -> Dataset:
    """The set under `metric`, or under its own."""
    make, own_metric = SETS[name]
    paths = [CACHE / f"{name}-{part}.npy" for part in ("base", "queries")]
    if not all(path.exists() for path in paths):
        print(f"Making the set {name} in {CACHE}", file=sys.stderr)
        for path, vectors in zip(paths, make(), strict=True):
            _save(path, vectors.astype(np.float32, copy=False))
    return Dataset(name, metric or own_metric, *map(np.load, paths))


def unlike_queries(data: Dataset) -> list[Dataset]:
    """The set with queries that are not drawn as its rows are."""
    means = (data.queries + np.roll(data.queries, 1, axis=0) + np.roll(data.queries, 2, axis=0)) / 3
    variants = [replace(data, name=f"{data.name}-means", queries=means)]
    if data.name == "glosses":
        path = CACHE / "glosses-headwords.npy"
        if not path.exists():
            _save(path, _headwords())
        variants.append(replace(data, name="glosses-headwords", queries=np.load(path)))
    return variants


def _headwords() -> np.ndarray:
    import embedding

    lines = (WORDNET / "index.noun").read_text().splitlines()
    nouns = [line.split()[0].replace("_", " ") for line in lines if not line.startswith(" ")]
    drawn = np.random.default_rng(SEED).choice(nouns, QUERY_COUNT, replace=False)
    return embedding.embed(drawn.tolist(), GLOSS_MODEL, embedding.onnx)


def _save(path: Path, array: np.ndarray) -> None:
    """An interrupted run must not leave a file that the next one would trust."""
    CACHE.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(f".{os.getpid()}.npy")
    np.save(unfinished, array)
    unfinished.replace(path)


def _distances(queries: np.ndarray, vectors: np.ndarray, metric: str) -> np.ndarray:
    queries, vectors = queries.astype(np.float64), vectors.astype(np.float64)
    products = queries @ vectors.T
    if metric == "dot":
        return -products
    query_squares, squares = (queries**2).sum(axis=1)[:, None], (vectors**2).sum(axis=1)
    if metric == "cosine":
        return 1 - products / np.sqrt(query_squares * squares)
    return np.sqrt(np.maximum(query_squares + squares - 2 * products, 0))


def _brute_force(data: Dataset, k: int, block_rows: int = 20_000) -> np.ndarray:
    ids, distances = [], []
    for start in range(0, len(data.base), block_rows):
        block = _distances(data.queries, data.base[start : start + block_rows], data.metric)
        nearest = np.argpartition(block, min(k, block.shape[1]) - 1, axis=1)[:, :k]
        ids.append(nearest + start)
        distances.append(np.take_along_axis(block, nearest, axis=1))
    order = np.argsort(np.hstack(distances), axis=1, kind="stable")[:, :k]
    return np.take_along_axis(np.hstack(ids), order, axis=1)


def _hold_out(vectors: np.ndarray) -> Split:
    held = np.random.default_rng(SEED).choice(len(vectors), QUERY_COUNT, replace=False)
    return np.delete(vectors, held, axis=0), vectors[held]


def _require(folder: Path, package: str) -> None:
    if not folder.is_dir():
        sys.exit(f"{folder} is missing: install it with `apt-get install {package}`")


def _fashion() -> Split:
    def images(part: str) -> np.ndarray:
        with gzip.open(FASHION / f"{part}-images-idx3-ubyte.gz") as file:
            return np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 28 * 28)

    _require(FASHION, "dataset-fashion-mnist")
    return images("train"), _hold_out(images("t10k"))[1]


def _words() -> Split:
    if not shutil.which("micromamba"):
        sys.exit(
            f"The set words comes from conda-forge's {WORDS_PACKAGE}, which needs micromamba on "
            "the PATH (https://mamba.readthedocs.io). Install it, or choose other sets."
        )
    with tempfile.TemporaryDirectory() as root:
        prefix = Path(root, "model")
        create = ["micromamba", "create", "--quiet", "--yes", "--no-deps", "--override-channels"]
        places = ["--channel=conda-forge", f"--root-prefix={root}", f"--prefix={prefix}"]
        subprocess.run([*create, *places, WORDS_PACKAGE], check=True)
        vectors = np.load(next(prefix.rglob("vocab/vectors")))
    return _hold_out(vectors[vectors.any(axis=1)])


def _glosses() -> Split:
    import embedding

    _require(WORDNET, "wordnet-base")
    texts = [
        line.partition(" | ")[2].strip()
        for part in ("noun", "verb", "adj", "adv")
        for line in (WORDNET / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")  # the licence
    ]
    return _hold_out(embedding.embed(list(dict.fromkeys(texts)), GLOSS_MODEL, embedding.onnx))


def _packages() -> Split:
    """The one-line descriptions of the packages that apt knows, so it varies with the release."""
    import embedding

    listing = subprocess.check_output(["apt-cache", "dumpavail"], text=True).lower()
    descriptions = re.findall(r"^description(?:-en)?: (.*)", listing, re.MULTILINE)
    texts = sorted({f"query: {text}" for text in descriptions})  # the prefix that E5 asks for
    if len(texts) < 10 * QUERY_COUNT:
        sys.exit("apt knows too few packages: run `apt-get update`")
    # Texts that differ only in spacing have one vector, and ties would blur the truth.
    texts = list({"".join(text.split()): text for text in texts}.values())
    return _hold_out(embedding.embed(texts, PACKAGE_MODEL, embedding.Bert))


def _scale(rows: int, dimension: int = 768, clusters: int = 2000) -> Split:
    """Gaussian clusters with a decaying spectrum. All sizes share their centres and queries."""
    random = np.random.default_rng(SEED)
    rotation = np.linalg.qr(random.standard_normal((dimension, dimension)))[0]
    shape = (rotation / np.sqrt(np.arange(1, dimension + 1))[:, None]).astype(np.float32)
    centres = random.standard_normal((clusters, dimension), np.float32)
    vectors = np.empty((QUERY_COUNT + rows, dimension), np.float32)
    for block in np.split(vectors, range(QUERY_COUNT, len(vectors), QUERY_COUNT)):
        noise = random.standard_normal(block.shape, np.float32)
        block[:] = (centres[random.integers(clusters, size=len(block))] + noise) @ shape
    return vectors[QUERY_COUNT:], vectors[:QUERY_COUNT]


SETS: dict[str, tuple[Callable[[], Split], str]] = {
    "fashion": (_fashion, "l2"),
    "words": (_words, "cosine"),
    "glosses": (_glosses, "cosine"),
    "packages": (_packages, "cosine"),  # held out: never tune Vecberg on it
    "scale-200k": (partial(_scale, 200_000), "cosine"),
    "scale-2m": (partial(_scale, 2_000_000), "cosine"),
    "million": (partial(_scale, 1_000_000, dimension=128), "l2"),
}
REAL_SETS = ("fashion", "words", "glosses")


def main() -> None:
    parser = argparse.ArgumentParser(description="Make benchmark sets and their ground truth.")
    parser.add_argument("sets", nargs="+", choices=SETS)
    parser.add_argument("--metric", choices=METRICS, help="default: each set's own")
    parser.add_argument("-k", type=int, default=10)
    arguments = parser.parse_args()
    for name in arguments.sets:
        data = load(name, arguments.metric)
        data.truth(arguments.k)
        print(f"{name}: {len(data.base):,} x {data.base.shape[1]}, {data.metric}")


if __name__ == "__main__":
    main()
