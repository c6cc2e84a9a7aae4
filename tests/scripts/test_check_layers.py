import runpy
from pathlib import Path

import pytest

violations = runpy.run_path(str(Path(__file__).parents[2] / "scripts/check_layers.py"))[
    "violations"
]

HEADERS = ["include/vecberg/table.h", "src/base/arena.h", "src/avro/file.h", "cli/options.h"]


def check(root: Path, source: str, include: str) -> list[str]:
    for name, text in {**dict.fromkeys(HEADERS, ""), source: f"\n#include {include}\n"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return list(violations(root))


@pytest.mark.parametrize(
    ("source", "include"),
    [
        ("src/iceberg/spec/manifest.c", '"avro/file.h"'),
        ("src/avro/file.c", '"avro/file.h"'),
        ("src/base/arena.c", "<vecberg/table.h>"),
        ("src/base/arena.c", "<sys/mman.h>"),
        ("cli/main.c", '"options.h"'),
        ("python/module.c", "<vecberg/table.h>"),
    ],
)
def test_own_public_system_and_lower_headers_are_allowed(tmp_path, source, include):
    assert check(tmp_path, source, include) == []


@pytest.mark.parametrize(
    ("source", "include", "complaint"),
    [
        ("src/base/map.c", '"avro/file.h"', "base/ may not include src/avro/file.h"),
        ("src/base/map.c", '"../avro/file.h"', "base/ may not include src/avro/file.h"),
        ("src/parquet/page.h", '"avro/file.h"', "parquet/ may not include src/avro/file.h"),
        ("src/api/table.c", '"cli/options.h"', "api/ may not include cli/options.h"),
        ("cli/main.c", "<base/arena.h>", "cli/ may not include src/base/arena.h"),
        ("python/module.c", '"../cli/options.h"', "python/ may not include cli/options.h"),
        ("include/vecberg/run.h", '"base/arena.h"', "include/ may not include src/base/arena.h"),
    ],
)
def test_other_headers_are_reported_with_their_line(tmp_path, source, include, complaint):
    assert check(tmp_path, source, include) == [f"{source}:2: {complaint}"]


def test_a_folder_without_a_layer_is_reported(tmp_path):
    [complaint] = check(tmp_path, "src/extras/thing.c", "<stdio.h>")
    assert complaint.startswith("src/extras/thing.c: is in no layer")
