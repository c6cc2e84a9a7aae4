"""Vectors with the structure of real embeddings, and brute force to judge searches by."""

import numpy as np
import pyarrow as pa
from support import distances


def clustered(count, dimension=32, seed=0, world=0):
    """Clusters with a decaying spectrum. Equal `world`s share their centres."""
    spectrum = 1 / np.sqrt(np.arange(1, dimension + 1))
    centres = np.random.default_rng(world).standard_normal((50, dimension))
    random = np.random.default_rng([world, seed, 1])
    points = centres[random.integers(50, size=count)] + 0.6 * random.standard_normal(
        (count, dimension)
    )
    return (points * spectrum).astype(np.float32)


def rows_of(matrix, first=0, **columns):
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    emb = pa.ListArray.from_arrays(offsets, pa.array(matrix.ravel(), pa.float32()))
    return pa.table({"id": np.arange(first, first + len(matrix)), "emb": emb, **columns})


def indexed(catalog, matrix, metric="l2", name="a.b", partition_by=(), **columns):
    table = catalog.create_table(
        name, rows=rows_of(matrix, **columns), vectors="emb", key="id", partition_by=partition_by
    )
    table.create_index(metric=metric)
    return table


def recall(table, matrix, queries, metric="l2", k=10, allowed=None, **options):
    """The share of the true neighbours found, where a row's id is its place in `matrix`.

    It also checks that each query gets all the rows that it should, with their true distances.
    """
    allowed = np.ones(len(matrix), bool) if allowed is None else allowed
    wanted = min(k, allowed.sum())
    hits = table.search(queries, k=k, selected_fields=["id"], **options)
    ids = hits.to_numpy("id").reshape(len(queries), wanted)
    reported = hits.to_numpy("_distance").reshape(ids.shape)
    assert allowed[ids].all()
    candidates = matrix[allowed].astype(np.float64)
    lengths = np.linalg.norm(candidates, axis=1)
    found = 0
    for query, row_ids, row_distances in zip(queries, ids, reported, strict=True):
        assert len(set(row_ids)) == wanted
        true = distances(matrix[row_ids], query, metric)
        scale = np.abs(true).max()
        np.testing.assert_allclose(row_distances, true, rtol=1e-4, atol=1e-5 * max(scale, 1))
        assert (np.diff(row_distances) >= 0).all()
        products = candidates @ query
        order = {"l2": lengths**2 - 2 * products, "cosine": -products / lengths, "dot": -products}
        last = np.argpartition(order[metric], wanted - 1)[wanted - 1]
        farthest = distances(candidates[last : last + 1], query, metric)[0]
        found += (true <= farthest + 1e-6 * scale).sum()
    return found / ids.size


def puffins(warehouse):
    return sorted(warehouse.rglob("_vector/*.puffin"))


def for_pyiceberg(table, rows):
    """`rows` with the nullability that a PyIceberg table wants."""
    return rows.cast(table.schema().as_arrow())
