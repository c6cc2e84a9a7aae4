"""The examples that need no service print what they should."""

import runpy

import pytest
from manual import ROOT

PRINTED = {
    "with_duckdb.py": ["product 500 is similar, and sold 200 times", "10 products are gone"],
    "with_polars.py": ["Deleted 25 copies", "Labelled 300 of 300 tickets correctly"],
}


@pytest.mark.parametrize("name", PRINTED)
def test_an_example_prints_its_result(name, capsys):
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    assert set(PRINTED[name]) <= set(capsys.readouterr().out.splitlines())
