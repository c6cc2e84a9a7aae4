"""The commands of README.md and docs/install.md, as an ordinary user of a Debian 12 that has
nothing else. Making one needs root."""

import re
import shutil
import socket
import ssl
import threading

import jobs
import pytest
from machines import ROOT, Debian, bootstrap

INSTALL = "sudo apt-get install --yes --no-install-recommends"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    root = tmp_path_factory.mktemp("base")
    root.chmod(0o755)
    bootstrap(root)
    yield root
    shutil.rmtree(root)


@pytest.fixture
def debian(base, tmp_path):
    yield Debian(base, tmp_path / "root")
    shutil.rmtree(tmp_path / "root")


def kafka_trusts(machine, setup, tls):
    """Whether ingest ends a TLS handshake with a listener that has the certificate in `tls`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tls / "cert.pem", tls / "key.pem")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        ingest = f"""{setup}; timeout -s KILL 10 vecberg ingest a.b --topic t \
            --brokers 127.0.0.1:{listener.getsockname()[1]} -X security.protocol=SSL || true"""
        client = threading.Thread(target=machine, args=[ingest])
        client.start()
        try:
            context.wrap_socket(listener.accept()[0], server_side=True).close()
        except (ssl.SSLError, ConnectionError):
            return False
        finally:
            client.join()
    return True


def test_the_wheel_needs_nothing_but_python(debian, wheel, services):
    setup = ". venv/bin/activate"
    debian(f"{INSTALL} python3-venv; python3 -m venv venv; mkdir dist")
    shutil.copy(wheel, debian.home / "dist")
    debian(f"{setup}\n{jobs.documented('A wheel').replace('make wheel', '')}")
    assert not re.search("libcurl|libpq|rdkafka|microhttpd|jansson", debian("sudo ldconfig -p"))
    jobs.python_job(debian, setup, **jobs.remote_catalog(services))
    jobs.services_job(debian, setup, services)

    assert not kafka_trusts(debian, setup, services.tls)
    debian("""sudo rm -r /etc/ssl /usr/lib/ssl
        sudo install -D cert.pem /etc/pki/tls/certs/ca-bundle.crt  # as on Red Hat""")
    jobs.https_job(debian, setup)
    assert kafka_trusts(debian, setup, services.tls)


def test_the_debian_package_brings_what_it_needs(debian, deb, services):
    debian("mkdir dist")
    shutil.copy(deb, debian.home / "dist")
    debian(jobs.documented("A Debian package").replace("make deb", ""))
    jobs.command_job(debian, "")
    jobs.services_job(debian, "", services)
    debian(f"{INSTALL} gcc libc6-dev make cmake pkgconf")
    jobs.c_job(debian, "")
    debian("sudo apt-get purge --yes vecberg")
    assert list(debian.root.glob("usr/**/*vecberg*")) == []


def test_the_readmes_commands_need_only_git_and_make(debian):
    debian(f"{INSTALL} git make")
    debian.clone()
    first_block = re.search(r"```sh.*?\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert " passed" in debian(f"cd vecberg\n{first_block}")


def test_pip_and_cmake_need_only_the_build_packages(debian):
    debian(f"{INSTALL} git make")
    debian.clone()
    debian("make -C vecberg needs-build")
    cached = "export CC=cc CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD"
    debian(f"""python3 -m venv venv; . venv/bin/activate; cd vecberg
        {cached} TMPDIR=$PWD SKBUILD_BUILD_DIR=build\n{jobs.documented("With pip")}""")
    jobs.python_job(debian, ". venv/bin/activate")

    debian(f"cd vecberg; {cached}\n{jobs.documented('With CMake')}")
    jobs.command_job(debian, "")
    jobs.c_job(debian, "")
