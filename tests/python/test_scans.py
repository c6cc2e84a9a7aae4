"""Scans that decode only the selected rows, judge filters by dictionaries, and run in rounds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import vecberg

COUNT = 30_000
LAYOUTS = {
    "dictionaries": {"data_page_size": 2000, "row_group_size": 11_111},
    "dictionaries that fill": {"data_page_size": 500, "dictionary_pagesize_limit": 200},
    "plain, indexed": {"use_dictionary": False, "data_page_size": 999, "write_page_index": True},
}


def varied_rows(count):
    random = np.random.default_rng(1)
    ids = np.arange(count)
    words = pa.array([f"{n}é" * (n % 40) for n in range(200)])
    scattered, in_runs = random.random(count) < 0.3, ids // 700 % 3 == 0

    def lists(lengths, make_items, nulls):
        ends = np.r_[0, np.where(nulls, 0, lengths).cumsum()].astype(np.int32)
        return pa.ListArray.from_arrays(ends, make_items(ends[-1]), mask=pa.array(nulls))

    def some_words(size, nulls=None):
        return words.take(pa.array(random.integers(200, size=size), mask=nulls))

    small = pa.array(random.integers(10, size=count, dtype=np.int32), mask=scattered)
    return pa.table(
        {
            "id": ids,
            "lot": random.integers(1000, size=count),
            "small": small,
            "word": some_words(count, in_runs),
            "flag": pa.array(random.random(count) < 0.5, mask=scattered[::-1]),
            "tags": lists(random.integers(3, size=count), some_words, scattered),
            "long": lists(np.full(count, 70), lambda size: np.arange(size) % 9, in_runs),
            "pair": pa.StructArray.from_arrays(
                [small, some_words(count)], ["a", "b"], mask=pa.array(in_runs)
            ),
        }
    )


@pytest.fixture(scope="module")
def rows():
    return varied_rows(COUNT)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_selection_gives_its_rows_and_positions(catalog, pyiceberg_catalog, rows, layout):
    pyiceberg_catalog.create_namespace("a")
    pq.write_table(rows, "rows.parquet", **LAYOUTS[layout])
    pyiceberg_catalog.create_table("a.b", rows.schema).add_files(["rows.parquet"])
    table = catalog.load_table("a.b")
    lot, small, word = (pc.field(name) for name in ("lot", "small", "word"))
    filters = {
        "lot = 7": lot == 7,
        "lot < 500": lot < 500,
        "lot != 7": lot != 7,
        "id < 3 OR id > 29000": (pc.field("id") < 3) | (pc.field("id") > 29_000),
        "small IS NULL OR small = 3": small.is_null() | (small == 3),
        "word != '1é' AND id > lot AND small > 4": (
            (word != "1é") & (pc.field("id") > lot) & (small > 4)
        ),
        "word = '2'": word == "2",
        "coalesce(word, '2') = '2'": word.is_null(),
    }
    for text, expression in filters.items():
        found = table.scan(text, selected_fields=["*", "_pos"]).to_arrow()
        found.validate(full=True)
        assert found["_pos"] == found["id"], text
        assert found.drop_columns("_pos").cast(rows.schema) == rows.filter(expression), text


def test_a_value_that_only_other_rows_have_raises_no_error(catalog):
    ids = np.arange(1000)
    table = catalog.create_table("a.b", rows=pa.table({"id": ids, "n": ids % 4}))
    with pytest.raises(vecberg.InvalidInputError, match="zero"):
        table.scan("6 / n > 2").to_arrow()
    assert len(table.scan("n != 0 AND 6 / n > 2").to_arrow()) == 500
    table.delete("n = 0")
    assert len(table.scan("6 / n > 2").to_arrow()) == 500


def test_large_results_keep_their_order_and_outlive_later_scans(catalog, rows):
    table = catalog.create_table("a.b", rows.schema)
    for _ in range(3):
        table.append(rows)
    kept = table.scan(threads=3).to_arrow()
    for row_filter in ("lot > 100", "lot < 900"):
        table.scan(row_filter, threads=2).to_arrow()
    assert kept.cast(rows.schema) == pa.concat_tables([rows] * 3)
