"""Pairing rows with their neighbours, within a table and between two."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from embeddings import clustered, indexed, rows_of

import vecberg

MATRIX = clustered(3000)


def pairs_of(join):
    rows = join if isinstance(join, list) else join.to_pylist()
    return [(row["left_id"], row["right_id"]) for row in rows]


def test_near_duplicates_come_once_each_however_many_there_are(catalog, cli):
    matrix = MATRIX.copy()
    matrix[2000:2100] = matrix[:100] + np.float32(1e-3)
    matrix[2500:2700] = matrix[2500]
    table = indexed(catalog, matrix)
    expected = [(i, 2000 + i) for i in range(100)]
    expected += [(a, b) for a in range(2500, 2700) for b in range(a + 1, 2700)]
    join = table.join(max_distance=0.05)
    assert (join.mode, join.index_version) == ("index", 1)
    assert sorted(pairs_of(join)) == expected

    cli("join", "a.b", "--max-distance", 0.05, "-o", "duplicates.parquet")
    assert sorted(pairs_of(pq.read_table("duplicates.parquet").to_pylist())) == expected


def test_each_row_gets_its_k_nearest_others(catalog):
    table = indexed(catalog, MATRIX[:500])
    apart = np.linalg.norm(MATRIX[:500, None] - MATRIX[None, :500], axis=2)
    np.fill_diagonal(apart, np.inf)
    rows = table.join(k=3, exact=True).to_arrow()
    assert rows.column_names == ["left_id", "right_id", "_distance"]
    assert rows["left_id"].to_pylist() == np.repeat(range(500), 3).tolist()
    assert rows["right_id"].to_pylist() == np.argsort(apart)[:, :3].ravel().tolist()


def test_two_tables_join_under_their_own_filters(catalog):
    items = indexed(catalog, MATRIX, title=[f"item {i}" for i in range(3000)])
    wishes = catalog.create_table("a.wishes", rows=rows_of(MATRIX[100:120], first=100))
    wishes.delete("id = 104")
    join = wishes.join(
        items,
        k=1,
        row_filter="id < :end",
        right_filter="id >= 100",
        params={"end": 106},
        right_selected_fields=["title"],
    )
    assert join.to_pylist() == [
        {"left_id": i, "right_title": f"item {i}", "_distance": 0}
        for i in (100, 101, 102, 103, 105)
    ]


def test_a_join_stays_on_its_snapshot(catalog):
    table = indexed(catalog, MATRIX[:50])
    join = table.join(k=1)
    before = pairs_of(join)
    table.append(rows_of(MATRIX[:50], first=50))
    assert pairs_of(join) == before


def test_a_join_is_refused_before_it_starts(catalog):
    table = catalog.create_table("a.b", rows=rows_of(MATRIX[:50]), vectors="emb")
    narrow = catalog.create_table("a.narrow", rows=rows_of(MATRIX[:50, :8].copy()))
    with pytest.raises(vecberg.InvalidInputError, match=r"32 values.*a\.narrow has 8"):
        table.join(narrow)
    with pytest.raises(vecberg.IndexUnavailableError):
        table.join(fallback="error")


def test_the_command_says_what_it_searched(catalog, cli):
    snapshot = indexed(catalog, MATRIX[:500]).current_snapshot().snapshot_id
    remarks = cli("join", "a.b", "-k1").stderr
    assert remarks == f"snapshot {snapshot}, index version 1, mode index\n"


@pytest.mark.parametrize("row_filter", [None, "id % 3 = 1", "id >= 2998"])
def test_the_parts_of_a_join_make_up_the_whole_whatever_each_cache(catalog, warehouse, row_filter):
    indexed(catalog, MATRIX[:1000]).append(rows_of(MATRIX[1000:], first=1000))

    def left_ids(cache_bytes=None, **part):
        table = vecberg.load_catalog(warehouse=warehouse, cache_bytes=cache_bytes).load_table("a.b")
        return [
            row["left_id"]
            for row in vecberg.Join(table, k=1, row_filter=row_filter, **part).to_pylist()
        ]

    parts = [left_ids(1 << (20 + 3 * part), part=part, part_count=5) for part in range(5)]
    assert [row for part in parts for row in part] == left_ids()
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
