import subprocess
from types import SimpleNamespace

import pytest
from events import mock_cluster
from machines import ROOT, Machine
from services import servers


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture(scope="session")
def wheel():
    """What `make wheel` has left."""
    (path,) = ROOT.glob("dist/*.whl")
    return path


@pytest.fixture(scope="session")
def deb():
    """What `make deb` has left."""
    (path,) = ROOT.glob("dist/*.deb")
    return path


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    tls = tmp_path_factory.mktemp("tls")
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, cwd=tls)
    (tls / "key.pem").chmod(0o644)  # for the user of a Debian root
    with servers.postgres() as postgres, servers.seaweedfs() as store, mock_cluster() as brokers:
        yield SimpleNamespace(postgres=postgres, object_store=store, brokers=brokers, tls=tls)
