"""Rows from files that are not part of a table."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from vecberg import _native
from vecberg._arguments import Path
from vecberg._rows import Rows


class Files(Rows):
    """The rows of files, read on demand."""

    def __init__(self, paths: list[str], **options: Any) -> None:
        self._paths = paths
        self._options = options
        self._vector_columns = list(options["vectors"] or ())

    def _open(self, **destination: Any) -> object:
        """Start a stream. `destination` tells what is known of the table that the rows are for."""
        types = {**(self._options["types"] or {}), **(destination.pop("types", None) or {})}
        return _native.read_files(self._paths, **{**self._options, **destination, "types": types})

    def __repr__(self) -> str:
        given = "".join(f", {key}={value!r}" for key, value in self._options.items() if value)
        return f"<Files {self._paths}{given}>"


def read_files(
    paths: Path | Iterable[Path],
    *,
    vectors: Mapping[str, Path] | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    skip_lines: int = 0,
    no_quotes: bool = False,
    decimal_comma: bool = False,
) -> Files:
    """Stream files into a write, in bounded memory. Its errors then name the file and the row.

    Args:
        paths: Parquet, CSV, TSV, JSON Lines, JSON, Avro, `.npy` or `.fvecs`, read in order.
        vectors: Columns to add, each from a `.npy` or `.fvecs` file with one vector for each row.
        types: Iceberg types for columns of text files that no table decides, as in
            {"sku": "string", "emb": "list<float>"}. The others are inferred from all values.
        encoding: That of text files; by default UTF-8, or as a byte-order mark says.
        separator: What separates CSV cells; by default as in the header.
        skip_lines: How many lines stand above a CSV header.
        no_quotes: Take quotes in CSV cells as text.
        decimal_comma: Read 1,5 in a CSV cell as a number.
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    return Files(
        [os.fspath(path) for path in paths],
        vectors=vectors,
        types=types,
        encoding=encoding,
        separator=separator,
        skip_lines=skip_lines,
        no_quotes=no_quotes,
        decimal_comma=decimal_comma,
    )
