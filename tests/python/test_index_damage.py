"""An index that is lost or damaged costs time, never rows."""

import shutil

import pytest
from embeddings import clustered, indexed, puffins, recall, rows_of

import vecberg

MATRIX = clustered(3000)
QUERIES = clustered(50, seed=1)


def test_flipping_any_byte_gives_the_right_answer_and_a_reason_where_it_mattered(
    catalog, warehouse
):
    matrix = clustered(12, 4)
    expected = indexed(catalog, matrix).search(matrix, k=12).to_arrow()
    for path in puffins(warehouse):
        sound = path.read_bytes()
        footer_size = int.from_bytes(sound[-12:-8], "little") + 16
        noticed = []
        for position, byte in enumerate(sound):
            path.write_bytes(sound[:position] + bytes([byte ^ 0x10]) + sound[position + 1 :])
            hits = catalog.load_table("a.b").search(matrix, k=12)
            assert hits.to_arrow() == expected
            assert (hits.mode == "scan") == any("index is" in reason for reason in hits.reasons)
            noticed.append(hits.mode == "scan")
        path.write_bytes(sound)
        assert sum(noticed) > (len(sound) - footer_size) / 2


@pytest.mark.parametrize("which", range(3), ids=["root", "model or segment", "segment or model"])
@pytest.mark.parametrize("harm", ["missing", "cut short", "overwritten"])
def test_a_lost_file_is_scanned_for_and_then_rebuilt(catalog, warehouse, which, harm):
    indexed(catalog, MATRIX, "cosine")
    path = sorted(puffins(warehouse), key=lambda path: path.stat().st_size)[which]
    sound = path.read_bytes()
    path.unlink()
    if harm != "missing":
        half = len(sound) // 2
        path.write_bytes(
            sound[:half] if harm == "cut short" else sound[:100] + bytes(len(sound) - 100)
        )

    table = catalog.load_table("a.b")
    hits = table.search(QUERIES)
    assert (hits.mode, hits.index_version) == ("scan", None)
    assert path.name in hits.reasons[0]
    assert recall(table, MATRIX, QUERIES, "cosine") == 1
    with pytest.raises(vecberg.IndexUnavailableError, match=path.name):
        table.search(QUERIES, fallback="error")

    assert table.optimize()
    assert recall(table, MATRIX, QUERIES, "cosine", fallback="error") >= 0.95
    assert table.optimize() == []


def test_a_write_goes_on_without_its_index_and_mends_it(catalog, warehouse):
    table = indexed(catalog, MATRIX[:2000])
    for path in puffins(warehouse):
        path.unlink()
    table.append(rows_of(MATRIX[2000:], 2000))
    assert recall(catalog.load_table("a.b"), MATRIX, QUERIES, fallback="error") >= 0.95


def test_only_the_files_of_a_damaged_segment_are_scanned(catalog, warehouse):
    table = indexed(catalog, MATRIX[:2500])
    before = puffins(warehouse)
    table.append(rows_of(MATRIX[2500:], 2500))
    delta = max(set(puffins(warehouse)) - set(before), key=lambda path: path.stat().st_size)
    delta.unlink()
    table = catalog.load_table("a.b")
    hits = table.search(QUERIES)
    assert hits.mode == "mixed"
    assert hits.reasons[0].startswith("1 file: the index is missing")
    assert [(step.action, step.rows) for step in table.optimize(index_only=True)][-1] == (
        "index",
        500,
    )


def test_a_replica_stands_in_for_a_lost_file(catalog, warehouse, tmp_path):
    properties = {"vector.index.replica": str(tmp_path / "replica")}
    catalog.create_table(
        "a.b", rows=rows_of(MATRIX), vectors="emb", properties=properties
    ).create_index()
    shutil.move(puffins(warehouse)[0].parent, tmp_path / "replica")
    assert recall(catalog.load_table("a.b"), MATRIX, QUERIES, fallback="error") >= 0.95
