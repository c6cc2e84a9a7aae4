"""Rows from files that are not part of a table."""

import os
from collections.abc import Iterable, Mapping

from vecberg import _native
from vecberg._arguments import Path
from vecberg._rows import Rows


class Files(Rows):
    """The rows of files, read on demand."""

    def __init__(self, paths: list[str], vectors: Mapping[str, Path] | None) -> None:
        self._paths = paths
        self._vectors = vectors

    def _open(self, table_schema: object = None) -> object:
        return _native.read_files(self._paths, vectors=self._vectors, schema=table_schema)

    def __repr__(self) -> str:
        vectors = f", vectors={self._vectors}" if self._vectors else ""
        return f"<Files {self._paths}{vectors}>"


def read_files(paths: Path | Iterable[Path], *, vectors: Mapping[str, Path] | None = None) -> Files:
    """Stream files into a write, in bounded memory. Its errors then name the file and the row.

    Args:
        paths: Files of rows, read one after another.
        vectors: Columns to add, each from a `.npy` file with one vector for each row.
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    return Files([os.fspath(path) for path in paths], vectors)
