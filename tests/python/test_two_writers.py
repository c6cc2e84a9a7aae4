import json
import signal
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "two_writers.py"


def days(count):
    return {f"2026-03-{day:02}": 100 for day in range(1, count + 1)}


def test_the_example_reproduces_each_race(tmp_path):
    folder = tmp_path / "out"
    subprocess.run([sys.executable, EXAMPLE, folder], check=True, timeout=120)
    created, appends, failed, orphans, overwrites, recovered = (
        json.loads((folder / f"step-{number}.json").read_text()) for number in range(1, 7)
    )

    assert (created["format_version"], created["rows_by_day"]) == (2, days(1))
    assert (created["columns"]["amount"], created["columns"]["order_ts"]) == ("int", "timestamptz")

    assert (appends["retries"], appends["rows_by_day"]) == ({"A": 0, "B": 1}, days(3))
    assert (len(appends["snapshots"]), appends["in_one_line"]) == (3, True)

    assert (failed["B"]["exception"], failed["left_by_B"]) == ("CommitFailedException", [])
    assert (failed["child_exit_code"], failed["rows_by_day"]) == (-signal.SIGKILL, days(4))

    (orphan,) = orphans["orphans"]
    assert ([orphan], orphans["too_young_to_delete"]) == (failed["left_by_child"], 1)
    assert Path(orphan).match("orders/data/*.parquet")

    assert (overwrites["read"], overwrites["counter"]) == ({"A": 10, "B": 10}, 15)
    assert overwrites["B"]["exception"] == "ValidationException"
    assert overwrites["B_after_refresh"]["exception"] == "ValidationException"
    assert recovered == {"read": 15, "counter": 20, "counter_by_update": 20}

    report = (folder / "report.md").read_text()
    assert report.count("\n## ") == report.count("**Rule:**") == 3
    assert "Orphans found: 1 " in report
    assert "Final counter: 20." in report
