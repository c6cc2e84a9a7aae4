"""A server starts when a test first asks for it, and stops at the end of the run."""

import os
import uuid
from types import SimpleNamespace

import pytest
import servers
from python.conftest import _isolate, catalog, cli, items, pyiceberg_catalog, serve, warehouse  # noqa: F401

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["SPARK_LOCAL_IP"] = servers.HOST


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture
def postgres_uri(postgres):
    """An empty database."""
    return postgres.new_database()


@pytest.fixture(scope="session")
def object_store():
    with servers.seaweedfs() as server:
        yield server


@pytest.fixture
def s3_settings(object_store, tmp_path):
    """A catalog whose warehouse is an empty folder of a bucket."""
    location = f"s3://{object_store.BUCKET}/{uuid.uuid4().hex}"
    return {
        "uri": f"sqlite:///{tmp_path}/catalog.db",
        "warehouse": location,
    } | object_store.properties


@pytest.fixture(scope="session")
def iceberg_rest(postgres, tmp_path_factory):
    """Java's REST server, and the database in which its JdbcCatalog keeps the tables."""
    database_uri = postgres.new_database()
    location = tmp_path_factory.mktemp("rest").as_uri()
    with servers.iceberg_rest(postgres, database_uri, location) as uri:
        yield SimpleNamespace(uri=uri, database_uri=database_uri, warehouse=location)
