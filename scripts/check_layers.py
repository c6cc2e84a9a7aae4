"""Checks every #include against the layers that docs/architecture.md describes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of src/ may include its own headers, the public ones, and those of earlier rows.
LAYERS = [
    ["base"],
    ["column"],
    ["telemetry"],
    ["http", "sql"],
    ["io"],
    ["avro", "parquet", "puffin"],
    ["expr"],
    ["ann"],
    ["iceberg"],
    ["vector"],
    ["registry"],
    ["text", "ingest"],
    ["api"],
]
ROW = {folder: row for row, folders in enumerate(LAYERS) for folder in folders}

# These may include only their own headers and the public ones.
OUTSIDE = ["include", "cli", "server", "python"]

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def part_of(path: Path) -> str:
    """The layer or outer folder of a path that is relative to the root."""
    return path.parts[1] if path.parts[0] == "src" else path.parts[0]


def resolve(root: Path, source: Path, name: str) -> Path | None:
    """The project's file that an #include names, or None for a system header."""
    for folder in (source.parent, "src", "include", "."):
        header = (root / folder / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header.relative_to(root)
    return None


def may_use(user: str, used: str) -> bool:
    return used in (user, "include") or (user in ROW and used in ROW and ROW[used] < ROW[user])


def violations(root: Path) -> Iterator[str]:
    for path in sorted(path for top in ("src", *OUTSIDE) for path in root.glob(f"{top}/**/*.[ch]")):
        source = path.relative_to(root)
        user = part_of(source)
        if source.parts[0] == "src" and user not in ROW:
            yield f"{source}: is in no layer; add its folder to LAYERS"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            include = INCLUDE.match(line)
            header = include and resolve(root, source, include[1])
            if header and not may_use(user, part_of(header)):
                yield f"{source}:{number}: {user}/ may not include {header}"


if __name__ == "__main__":
    if found := list(violations(Path(__file__).resolve().parents[1])):
        sys.exit("\n".join(found))
    print("Every include keeps to the layers")
