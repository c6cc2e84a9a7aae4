import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from events import Topic, mock_cluster
from serving import Server
from support import item_rows

import vecberg


@pytest.fixture(autouse=True)
def _isolate(tmp_path, monkeypatch):
    """Keeps the developer's own catalogs and cloud account out of reach."""
    for name in [name for name in os.environ if name.startswith(("PYICEBERG_", "AWS_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def warehouse(tmp_path):
    """Where the command looks by default."""
    return tmp_path / "warehouse"


@pytest.fixture
def catalog(warehouse):
    return vecberg.load_catalog(warehouse=warehouse)


@pytest.fixture
def items(catalog):
    """shop.items, with `item_rows(0, 500)` and no index."""
    return catalog.create_table("shop.items", rows=item_rows(0, 500), vectors="emb")


@pytest.fixture
def pyiceberg_catalog(warehouse):
    """PyIceberg's view of the same catalog."""
    from pyiceberg.catalog.sql import SqlCatalog

    warehouse.mkdir(exist_ok=True)
    uri = f"sqlite:///{warehouse}/catalog.db"
    with SqlCatalog("default", uri=uri, warehouse=warehouse.as_uri()) as opened:
        yield opened


class Command:
    """Runs `vecberg`, and checks its exit status."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
        result = subprocess.run([self.path, *map(str, arguments)], text=True, **options)
        assert result.returncode == status, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)


def _find_command():
    path = os.environ.get("VECBERG_COMMAND")
    path = path or shutil.which("vecberg", path=Path(sys.executable).parent)
    path = path or shutil.which("vecberg")
    return path and os.path.abspath(path)


COMMAND_PATH = _find_command()


@pytest.fixture(scope="session")
def cli():
    assert COMMAND_PATH, "the vecberg command is neither beside the interpreter nor on the PATH"
    return Command(COMMAND_PATH)


@pytest.fixture
def serve(cli):
    """Starts `vecberg serve` with the given arguments, as often as it is called."""
    with contextlib.ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(
            contextlib.closing(Server(cli.path, *arguments))
        )


@pytest.fixture(scope="session")
def mock_brokers():
    with mock_cluster() as brokers:
        yield brokers


@pytest.fixture
def topic(mock_brokers, warehouse):
    with Topic(mock_brokers, warehouse) as made:
        yield made
