"""What a notebook shows. Every value is escaped, and what is long is cut."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

MOST_ROWS = 20
MOST_COLUMNS = 40
MOST_CHARACTERS = 120
MOST_ITEMS = 3


def _spell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, list):
        rest = [f"… {len(value):,} in all"] if len(value) > MOST_ITEMS else []
        return f"[{', '.join([*map(_spell, value[:MOST_ITEMS]), *rest])}]"
    return "" if value is None else str(value)


def _cells(tag: str, values: Sequence[object]) -> str:
    texts = [_spell(value) for value in values[:MOST_COLUMNS]]
    texts += ["…"] * (len(values) > MOST_COLUMNS)
    cut = (text[:MOST_CHARACTERS] + "…" * (len(text) > MOST_CHARACTERS) for text in texts)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in cut)}</tr>"


def grid(names: Sequence[str], rows: Iterable[Sequence[object]], *notes: str) -> str:
    """Make a table, with lines of notes below it."""
    body = "".join(_cells("td", row) for row in rows)
    below = "<br>".join(escape(note) for note in notes if note)
    # These classes keep MathJax from typesetting what lies between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{_cells('th', names)}</thead><tbody>{body}</tbody></table>"
        f"<small>{below}</small></div>"
    )


def counted(count: int, noun: str, end: str = "first") -> str:
    """Say how many there are, and which of them are shown."""
    shown = f"the {end} {MOST_ROWS} of " if count > MOST_ROWS else ""
    return f"{shown}{count:,} {noun}{'s' * (count != 1)}"


def _values(column: pa.ChunkedArray) -> list[object]:
    import pyarrow as pa

    # Python's own times lack nanoseconds, and the years past 9999.
    as_text = pa.types.is_temporal(column.type)
    return list((column.cast(pa.string()) if as_text else column).to_pylist())


def preview(reader: pa.RecordBatchReader, count: int | None, *notes: str) -> str:
    """Show the first rows, and read no further. `count` is that of all, if it is known."""
    import pyarrow as pa

    batches, seen = [], 0
    for batch in reader:
        batches.append(batch)
        seen += len(batch)
        if seen > MOST_ROWS:
            break
    rows = pa.Table.from_batches(batches, reader.schema).slice(0, MOST_ROWS)
    is_unknown = count is None and seen > MOST_ROWS
    size = f"the first {MOST_ROWS} rows" if is_unknown else counted(count or seen, "row")
    return grid(rows.column_names, zip(*map(_values, rows.columns), strict=True), size, *notes)
