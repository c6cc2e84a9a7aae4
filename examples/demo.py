"""Loads Fashion-MNIST into an Iceberg table, indexes it, searches it, and travels back in time."""

import gzip
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

import vecberg

DATA = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
PIXELS = 28 * 28
LABELS = np.array(
    ["top", "trousers", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"]
)


def read(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images of "train" or "t10k" as vectors, and their labels."""

    def values(name: str, header: int) -> np.ndarray:
        packed = (DATA / f"{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    images = values("images-idx3", header=16).reshape(-1, PIXELS).astype(np.float32)
    return images, LABELS[values("labels-idx1", header=8)]


def rows(images: np.ndarray, labels: np.ndarray, first_id: int) -> pa.Table:
    return pa.table(
        {
            "id": np.arange(first_id, first_id + len(images)),
            "label": labels,
            "image": pa.FixedSizeListArray.from_arrays(images.reshape(-1), PIXELS),
        }
    )


def show(hits: vecberg.Hits) -> None:
    print(f"  snapshot {hits.snapshot_id}, index version {hits.index_version}, mode {hits.mode}")
    print(f"  {'id':>7}  {'label':<10}{'distance':>8}")
    for row in hits:
        print(f"  {row['id']:>7}  {row['label']:<10}{row['_distance']:>8.1f}")


def measure(items: vecberg.Table, queries: np.ndarray) -> None:
    def nearest(query: np.ndarray, exact: bool = False) -> np.ndarray:
        return items.search(query, k=10, selected_fields=["id"], exact=exact).to_numpy("id")

    truth = nearest(queries, exact=True).reshape(len(queries), -1)
    nearest(queries)  # the first touch of each page reads and checks it
    recalls, seconds = [], []
    for query, expected in zip(queries, truth, strict=True):
        start = time.perf_counter()
        found = nearest(query)
        seconds.append(time.perf_counter() - start)
        recalls.append(np.isin(expected, found).mean())
    print(f"  recall@10 against exact search: {statistics.mean(recalls):.3f}")
    print(f"  median latency, warm: {statistics.median(seconds) * 1e6:.0f} microseconds")


def demonstrate(warehouse: str) -> None:
    stock = rows(*read("train"), first_id=0)
    unseen, unseen_labels = read("t10k")
    query = unseen[0]

    catalog = vecberg.load_catalog("default", warehouse=warehouse)
    items = catalog.create_table("shop.items", stock.schema, vectors={"image": PIXELS}, key="id")
    start = time.perf_counter()
    items.append(stock)
    print(f"Loaded {len(stock):,} pictures into shop.items in {time.perf_counter() - start:.1f} s")
    start = time.perf_counter()
    items.create_index("image", metric="l2")
    print(f"Indexed them in {time.perf_counter() - start:.1f} s")

    print(f"\nThe nearest to a picture that is not in the table (label: {unseen_labels[0]}):")
    before = items.search(query, k=5)
    show(before)

    print("\n1,000 such queries, one at a time:")
    measure(items, unseen[:1000])

    items.append(rows(unseen[:100], unseen_labels[:100], first_id=len(stock)))
    print("\nAfter appending 100 pictures, that one among them, it is found at once:")
    show(items.search(query, k=5))

    print("\nThe earlier snapshot still answers as it did:")
    show(items.search(query, k=5, snapshot_id=before.snapshot_id))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="vecberg-demo-") as folder:
        demonstrate(folder)
