"""docs/limits.md, the code and the tests agree. The tests are in the other test_limits_*.py."""

import importlib
import re
from pathlib import Path

import pytest
from limits import ROOT, TABLE, TIES, tie

for path in Path(__file__).parent.glob("test_limits_*.py"):
    importlib.import_module(path.stem)

# Other tests cross these, most of them at a value that they have lowered.
TESTED_ELSEWHERE = [
    ("Commit: Time", "src/iceberg/commit MAX_FILE_AGE_MS / 1000", "what_cannot_be_committed_is"),
    ("Writes: Scans", "src/iceberg VB_MAX_REMEMBERED_SCANS", "test_forgotten_scans_still_protect"),
    ("Metrics: Sets", "include VB_MAX_SERIES", "series_past_the_limit_count_together"),
    ("Service: Bodies", "server/server.c max_buffered", "test_unsent_replies_and_unfinished"),
    ("Service: Time", "server/server.c timeout", "test_a_request_ends_at_the_time_limit"),
    ("Service: Requests that run", "server/server.c max_running", "test_overload_is_refused"),
    ("Service: Requests that wait", "server/server.c max_waiting", "test_overload_is_refused"),
    ("Service: Connections", "server/server.c max_connections", "test_idle_connections_make_room"),
    ("Service: A client's", "server/server.c client_timeout", "test_a_client_that_trickles"),
]

# No quick test can cross these, so only their values are checked.
OUT_OF_REACH = [
    ("Search: Queries", "src/api INT32_MAX"),
    ("Search: Rows", "src/vector 1 << VB_ROW_BITS"),
    ("Search: Files", "src/vector 1 << (64 - VB_ROW_BITS)"),
    ("Index: Rows of one", "src/vector VB_MAX_SEGMENT_ROWS + 1 - VB_FULL_SEGMENT_ROWS"),
    ("Index: Rows in the", "src/ann UINT32_MAX"),
    ("Puffin: A compressed", "src/puffin MAX_UNPACKED_BLOB_SIZE"),
    ("Commit: Refusals", "src/iceberg/commit MAX_REFUSALS"),
    ("Writes: Own commits", "src/iceberg VB_MAX_REMEMBERED_COMMITS"),
    ("Catalog: Wait", "src/sql VB_SQL_WAIT_SECONDS"),
    ("REST catalog: Pages", "src/iceberg/catalog MAX_PAGES"),
    ("HTTP client: Requests at once", "src/http VB_HTTP_MAX_IN_FLIGHT"),
    ("HTTP client: A server's", "src/http LONGEST_ASKED_WAIT_SECONDS"),
    ("S3: Parts", "src/io/s3 MAX_PARTS"),
    ("Ingest: Failed", "src/api/ingest MAX_FAILED_COMMITS"),
    ("Metrics: A label's", "src/telemetry MAX_LABEL_SIZE"),
    ("Service: Index jobs", "server SERVER_MAX_JOBS"),
]

# Errors mention these, which follow from another limit or from a format.
NOT_LIMITS = {"MAX_ENTRIES", "MAX_VERSION", "MAX_CONNECTIONS", "SERVER_MAX_SEGMENTS"}

for start, source, *_ in TESTED_ELSEWHERE + OUT_OF_REACH:
    tie(start, source)


def code_in(place):
    path = ROOT / place
    return "".join(
        file.read_text() for file in ([path] if path.is_file() else path.rglob("*.[ch]"))
    )


def evaluate(expression, code):
    def expand(name):
        if name[0] in ("INT32_MAX", "UINT32_MAX", "cores"):
            return {"INT32_MAX": "(2**31 - 1)", "UINT32_MAX": "(2**32 - 1)", "cores": "1"}[name[0]]
        (definition,) = re.findall(rf"^ +\.?{name[0]} = ([^,;\n]+)", code, re.MULTILINE)
        return f"({evaluate(definition, code)})"

    return eval(re.sub(r"\b[A-Za-z]\w+", expand, expression))


def test_every_row_is_tied_to_the_code():
    assert {tie.row for tie in TIES} == set(TABLE)


@pytest.mark.parametrize("tie", TIES, ids=lambda tie: tie.row[:40])
def test_the_table_states_the_value_in_the_code(tie):
    assert evaluate(tie.expression, code_in(tie.folder)) == TABLE[tie.row]


def test_the_other_tests_exist():
    tests = "".join(
        file.read_text()
        for file in ROOT.glob("tests/**/*test*.[cp]*")
        if file.suffix in (".c", ".py")
    )
    for _, _, name in TESTED_ELSEWHERE:
        assert re.search(rf"(def|void) {name}", tests), name


def test_every_maximum_behind_an_error_is_in_the_table():
    refusal = re.compile(
        r'(?:if \([^;{}]*\)\s*)?return \w*(?:fail|refuse|misuse)\w*\((?:"(?:[^"\\]|\\.)*"|[^;"])*;',
        re.I,
    )
    maximum = re.compile(r"\b(?:VB_\w*|SERVER_)?(?:MAX|LONGEST|LARGEST|MOST)_[A-Z_]+\b")
    missing = set()
    for file in [*ROOT.glob("src/**/*.c"), *ROOT.glob("server/*.c"), *ROOT.glob("cli/**/*.c")]:
        place = str(file.relative_to(ROOT))
        for name in maximum.findall("".join(refusal.findall(file.read_text()))):
            ties = [t for t in TIES if name.startswith("VB_") or place.startswith(t.folder)]
            if name not in NOT_LIMITS and not any(name in tie.expression.split() for tie in ties):
                missing.add((place, name))
    assert not missing
