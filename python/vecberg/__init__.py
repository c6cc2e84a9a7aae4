"""Vector search in place over Apache Iceberg tables.

>>> catalog = vecberg.load_catalog(warehouse="lake")
>>> items = catalog.create_table("shop.items", rows=day1, vectors="emb", key="id")
>>> items.create_index(metric="cosine")
>>> items.search(query, k=10).to_pandas()
"""

from vecberg import _native
from vecberg._catalog import Catalog, load_catalog
from vecberg._files import Files, read_files
from vecberg._hits import Hits
from vecberg._ingest import Ingested, ingest
from vecberg._registry import (
    Negotiation,
    Reference,
    Registry,
    SchemaVersion,
    Verdict,
    load_registry,
)
from vecberg._reports import (
    Commit,
    Expiry,
    History,
    IndexStatus,
    OptimizeStep,
    Orphan,
    RecallCheck,
    Ref,
    Snapshot,
)
from vecberg._scan import Join, Scan
from vecberg._schema import Break, Fingerprints, Schema
from vecberg._table import Table
from vecberg._writes import Transaction, WriteOptions
from vecberg.exceptions import (
    CommitFailedException,
    CommitStateUnknownException,
    CorruptDataError,
    IndexUnavailableError,
    InvalidInputError,
    NoSuchTableError,
    NotFoundError,
    OutOfMemoryError,
    StorageError,
    TableAlreadyExistsError,
    UnsupportedError,
    ValidationException,
    VecbergError,
)

__all__ = [
    "Break",
    "Catalog",
    "Commit",
    "CommitFailedException",
    "CommitStateUnknownException",
    "CorruptDataError",
    "Expiry",
    "Files",
    "Fingerprints",
    "History",
    "Hits",
    "IndexStatus",
    "IndexUnavailableError",
    "Ingested",
    "InvalidInputError",
    "Join",
    "Negotiation",
    "NoSuchTableError",
    "NotFoundError",
    "OptimizeStep",
    "Orphan",
    "OutOfMemoryError",
    "RecallCheck",
    "Ref",
    "Reference",
    "Registry",
    "Scan",
    "Schema",
    "SchemaVersion",
    "Snapshot",
    "StorageError",
    "Table",
    "TableAlreadyExistsError",
    "Transaction",
    "UnsupportedError",
    "ValidationException",
    "VecbergError",
    "Verdict",
    "WriteOptions",
    "ingest",
    "load_catalog",
    "load_registry",
    "read_files",
    "simd",
]

__version__: str = _native.VERSION


def simd() -> str:
    """Name the kernels in use: "plain", "avx2", "avx512" or "neon". VECBERG_SIMD can lower it."""
    return _native.SIMD
