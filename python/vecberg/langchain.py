"""A LangChain vector store in an Iceberg table. It needs the extra `vecberg[langchain]`.

>>> store = VecbergVectorStore("kb.docs", embeddings)
>>> store.add_texts(["Mugs hold tea"], [{"year": 2026}])
>>> store.similarity_search("a cup", filter={"year": {"$gte": 2025}})
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self
from uuid import uuid4

import numpy as np
import pyarrow as pa
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance

from vecberg._arguments import Metric
from vecberg._catalog import Catalog, load_catalog
from vecberg._table import Table
from vecberg.exceptions import InvalidInputError, NoSuchTableError

__all__ = ["Filter", "VecbergVectorStore"]

Filter = Mapping[str, Any]

_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "metadata": pa.string(),  # JSON; the two maps repeat its plain values, for filters
        "strings": pa.map_(pa.string(), pa.string()),
        "numbers": pa.map_(pa.string(), pa.float64()),
        "embedding": pa.list_(pa.float32()),
    }
)
_DOCUMENT_COLUMNS = ["id", "text", "metadata"]
_COMPARISONS = {"$eq": "=", "$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
_NEGATIONS = {"$ne": "$eq", "$nin": "$in"}


def _map_of(value: object) -> str | None:
    """Name the column in which filters find such a value. A double must hold an integer exactly."""
    if isinstance(value, str):
        return "strings"
    if isinstance(value, float):
        return None if math.isnan(value) else "numbers"
    return "numbers" if isinstance(value, int) and abs(value) <= 2**53 else None


def _row(row_id: str, text: str, metadata: Mapping[str, Any], vector: object) -> dict[str, object]:
    spelled = json.dumps(metadata)
    plain = json.loads(spelled).items()
    return {
        "id": row_id,
        "text": text,
        "metadata": spelled,
        "strings": [(key, value) for key, value in plain if _map_of(value) == "strings"],
        "numbers": [(key, float(value)) for key, value in plain if _map_of(value) == "numbers"],
        "embedding": vector,
    }


def _document(row: Mapping[str, Any]) -> Document:
    return Document(row["text"], id=row["id"], metadata=json.loads(row["metadata"]))


class _Condition:
    """A filter as SQL. Every key and value is a parameter, so none is ever parsed."""

    def __init__(self, filter: Filter) -> None:
        self.params: dict[str, object] = {}
        self.text = self._all(filter)

    def _bind(self, value: object) -> str:
        name = f"p{len(self.params)}"
        self.params[name] = value
        return f":{name}"

    def _all(self, filter: Filter) -> str:
        if not isinstance(filter, Mapping):
            raise TypeError(f"filter takes a dict, not {type(filter).__name__}")
        return f"({' AND '.join(self._entry(*entry) for entry in filter.items()) or 'TRUE'})"

    def _entry(self, key: str, wanted: Any) -> str:
        if key in ("$and", "$or"):
            if not wanted:
                raise InvalidInputError(f"{key} needs a filter")
            return f"({f' {key[1:]} '.join(map(self._all, wanted))})"
        if key.startswith("$"):
            raise InvalidInputError(f"filters are joined by $and or $or, not {key!r}")
        tests = wanted if isinstance(wanted, Mapping) and wanted else {"$eq": wanted}
        return " AND ".join(self._test(key, *test) for test in tests.items())

    def _test(self, key: str, operator: str, value: Any) -> str:
        if operator in _NEGATIONS:  # true also where the key is absent
            return f"({self._test(key, _NEGATIONS[operator], value)}) IS NOT TRUE"
        if operator in _COMPARISONS:
            column, stored = self._stored(key, value)
            return f"{column}[{self._bind(key)}] {_COMPARISONS[operator]} {self._bind(stored)}"
        if operator != "$in":
            known = ", ".join([*_COMPARISONS, "$in", *_NEGATIONS])
            raise InvalidInputError(f"{operator!r} is not an operator: use {known}")
        if not isinstance(value, list | tuple | set):
            raise InvalidInputError(f"$in and $nin take a list, not {type(value).__name__}")
        lists: dict[str, list[object]] = {}
        for column, stored in (self._stored(key, item) for item in value):
            lists.setdefault(column, []).append(stored)
        tests = (f"{name}[{self._bind(key)}] IN {self._bind(lists[name])}" for name in lists)
        return f"({' OR '.join(tests) or 'FALSE'})"

    @staticmethod
    def _stored(key: str, value: Any) -> tuple[str, object]:
        column = _map_of(value)
        if column is None:
            raise InvalidInputError(
                f"{key!r} can be compared with text, a boolean, a float or an integer of up to "
                f"2**53, not with this {type(value).__name__}"
            )
        return column, value if column == "strings" else float(value)


class VecbergVectorStore(VectorStore):
    """Documents in a table, which the first of them create and index. Reads see every commit.

    A `filter` is a dict of metadata keys and their values, or of `$eq`, `$ne`, `$gt`, `$gte`,
    `$lt`, `$lte`, `$in` and `$nin`; `$and` and `$or` take lists of filters. The other options of a
    search are those of `Table.search`, such as `recall` and `as_of`.

    Args:
        identifier: The table, as `namespace.table`.
        embedding: The model.
        catalog: By default that of `load_catalog()`.
        metric: For a new table; one that exists keeps its own.
    """

    def __init__(
        self,
        identifier: str,
        embedding: Embeddings,
        *,
        catalog: Catalog | None = None,
        metric: Metric = "cosine",
    ) -> None:
        self._identifier = identifier
        self._embedding = embedding
        self._catalog = catalog or load_catalog()
        self._metric = metric
        # Writes load their own handle: reads do not wait for them, nor make them conflict.
        self._reader: Table | None = None

    @property
    def embeddings(self) -> Embeddings:
        """The model."""
        return self._embedding

    def _latest(self) -> Table | None:
        with suppress(NoSuchTableError):  # it was dropped, and another may have its name
            if reader := self._reader:
                return reader.refresh()
        try:
            self._reader = self._catalog.load_table(self._identifier)
        except NoSuchTableError:
            self._reader = None
        return self._reader

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **options: Any,
    ) -> Self:
        """Open a store with `options`, among them its `identifier`, and add the texts."""
        store = cls(embedding=embedding, **options)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: Sequence[str | None] | None = None,
        **ignored: Any,
    ) -> list[str]:
        """Add texts in one commit, replacing those with the same ids. Metadata must fit JSON."""
        texts = list(texts)
        row_ids = [row_id or str(uuid4()) for row_id in ids or [None] * len(texts)]
        metadatas = metadatas or [{}] * len(texts)
        if not len(texts) == len(row_ids) == len(metadatas):
            raise InvalidInputError("there must be as many ids and metadatas as texts")
        if not texts:
            return []
        vectors = self._embedding.embed_documents(texts)
        entries = zip(row_ids, texts, metadatas, vectors, strict=True)
        rows = {entry[0]: _row(*entry) for entry in entries}  # the last of an id wins
        table = self._catalog.create_table_if_not_exists(
            self._identifier, _SCHEMA, vectors={"embedding": len(vectors[0])}, key="id"
        )
        if table.describe()["snapshot_id"] is None:
            table.create_index(metric=self._metric)
        write = table.upsert if ids else table.append  # new ids need no look-up
        write(pa.Table.from_pylist(list(rows.values()), _SCHEMA))
        return row_ids

    def delete(
        self, ids: list[str] | None = None, *, filter: Filter | None = None, **ignored: Any
    ) -> bool:
        """Delete the documents that have these ids and match this filter. One must be given."""
        if ids is None and not filter:
            raise InvalidInputError("give ids or a filter; to delete everything, drop the table")
        condition = _Condition(filter or {})
        text = condition.text if ids is None else f"id IN :ids AND {condition.text}"
        if self._latest():
            table = self._catalog.load_table(self._identifier)
            table.delete(text, params=condition.params | {"ids": ids})
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """Return the documents that exist, in the order of `ids`."""
        if (table := self._latest()) is None:
            return []
        rows = table.scan("id IN :ids", params={"ids": ids}, selected_fields=_DOCUMENT_COLUMNS)
        found = {row["id"]: _document(row) for row in rows}
        return [found[row_id] for row_id in dict.fromkeys(ids) if row_id in found]

    def _search(
        self, vector: list[float], k: int, *more: str, filter: Filter | None = None, **options: Any
    ) -> list[dict[str, Any]]:
        if filter is not None:
            condition = _Condition(filter)
            options = dict(row_filter=condition.text, params=condition.params, **options)
        if (table := self._latest()) is None:
            return []
        columns = [*_DOCUMENT_COLUMNS, *more]
        return table.search(vector, k, selected_fields=columns, **options).to_pylist()

    def similarity_search(self, query: str, k: int = 4, **options: Any) -> list[Document]:
        """Find the documents nearest to a text."""
        return self.similarity_search_by_vector(self._embedding.embed_query(query), k, **options)

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **options: Any
    ) -> list[Document]:
        """Find the documents nearest to a vector."""
        return [_document(row) for row in self._search(embedding, k, **options)]

    def similarity_search_with_score(
        self, query: str, k: int = 4, **options: Any
    ) -> list[tuple[Document, float]]:
        """Find the documents nearest to a text, each with its distance: lower is nearer."""
        rows = self._search(self._embedding.embed_query(query), k, **options)
        return [(_document(row), row["_distance"]) for row in rows]

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        """For vectors of length 1, each gives their cosine, or 0 if that is negative."""
        table = self._latest()
        columns = table.describe()["columns"] if table else []
        metric = next((c["metric"] for c in columns if c["name"] == "embedding"), self._metric)
        cosine: Callable[[float], float] = {
            "cosine": lambda distance: 1 - distance,
            "dot": lambda distance: -distance,
            "l2": lambda distance: 1 - distance**2 / 2,
        }[metric]
        return lambda distance: min(max(cosine(distance), 0.0), 1.0)

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        """Choose `k` documents that differ, of the `fetch_k` nearest to a text."""
        vector = self._embedding.embed_query(query)
        return self.max_marginal_relevance_search_by_vector(
            vector, k, fetch_k, lambda_mult, **options
        )

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **options: Any,
    ) -> list[Document]:
        """Choose `k` documents that differ, of the `fetch_k` nearest to a vector."""
        rows = self._search(embedding, fetch_k, "embedding", **options)
        vectors = [row["embedding"] for row in rows]
        chosen = maximal_marginal_relevance(np.array(embedding), vectors, lambda_mult, k)
        return [_document(rows[place]) for place in chosen]
