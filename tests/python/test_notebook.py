"""What a notebook shows of hits, scans, joins, a history and a table."""

from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from support import item_rows, vectors

MARKUP = '<img src=x onerror="alert(1)"> & </td>'


def shown(value):
    """The rows of cells, with the names first, and the notes."""
    page = ElementTree.XML(value._repr_html_().replace("<br>", "\n"))
    tags = {element.tag for element in page.iter()}
    assert tags <= {"div", "table", "thead", "tbody", "tr", "th", "td", "small"}
    return [[cell.text for cell in row] for row in page.iter("tr")], page.find("small").text


def test_hits_show_their_rows_and_how_they_were_found(items):
    hits = items.search(vectors(500)[7], k=30, selected_fields=["id", "emb"])
    (names, *rows), notes = shown(hits)
    assert (names, len(rows), rows[0][0]) == (["id", "emb", "_distance"], 20, "7")
    assert rows[0][1].endswith(", … 16 in all]")
    assert notes.splitlines() == [
        "the first 20 of 30 rows",
        f"snapshot {hits.snapshot_id}, mode scan",
        *hits.reasons,
    ]


def test_a_scan_and_a_join_show_their_start_and_can_still_be_read(items):
    for rows, count in [(items.scan(), 500), (items.join(k=2), 1000)]:
        cells, notes = shown(rows)
        assert (len(cells), notes.splitlines()[0]) == (21, "the first 20 rows")
        assert len(rows.to_arrow()) == count
    assert shown(items.scan("id < 0"))[1].startswith("0 rows\n")
    assert shown(items.scan(limit=20))[1].startswith("20 rows\n")


def test_a_history_shows_its_latest_snapshots(items):
    for number in range(21):
        items.append(item_rows(500 + number, 1))
    (_, *rows), notes = shown(items.snapshots())
    assert [int(row[0]) for row in rows] == [s.snapshot_id for s in items.snapshots()[2:]]
    assert notes == "the last 20 of 22 snapshots"


def test_the_text_of_users_stays_text(catalog):
    rows = {MARKUP: [MARKUP], "list": [[MARKUP]], "emb": vectors(1)}
    table = catalog.create_table("a.<b>", rows=rows, vectors="emb", key=[MARKUP])
    table.create_tag(MARKUP)
    for value in [table.scan(), table.search(vectors(1)[0])]:
        (names, row), _ = shown(value)
        assert (names[0], *row[:2]) == (MARKUP, MARKUP, f"[{MARKUP}]")
    assert MARKUP in shown(table.snapshots())[0][1][-1]
    columns, notes = shown(table)
    assert (columns[1][0], columns[3][3]) == (MARKUP, "16")
    assert notes.startswith("a.<b>: 1 row, ")
    assert f"key: {MARKUP}" in notes


def test_what_is_long_wide_or_beyond_python_is_still_shown(catalog):
    far = pa.array([2**62 // 1000], pa.timestamp("us"))
    rows = {"text": ["x" * 100_000], "far": far} | {f"c{i}": np.ones(1) for i in range(100)}
    (names, row), _ = shown(catalog.create_table("a.b", rows=rows).scan())
    assert (len(names), names[-1], row[0]) == (41, "…", "x" * 120 + "…")
