"""The registry in PostgreSQL, with all the tests of the one in SQLite."""

import pytest
import test_registry_api
from registry_behaviour import *  # noqa: F403
from test_registry_api import *  # noqa: F403

import vecberg


@pytest.fixture
def address(postgres_uri):
    return postgres_uri


@pytest.fixture
def registry(address):
    return vecberg.load_registry(address)


@pytest.fixture
def server(serve, address):
    running = serve("--registry", address)
    running("POST", "/subjects/s/versions", test_registry_api.V1)
    return running
