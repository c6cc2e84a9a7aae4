"""Each way of installing, tried on this machine without changing it."""

import re
import signal
import subprocess
import zipfile
from pathlib import Path

import jobs
import pytest
from machines import ROOT

VENV = "python3 -m venv venv && . venv/bin/activate"
ACTIVATE = ". venv/bin/activate"
EXTRAS = [
    "man/man1/vecberg.1.gz",
    "bash-completion/completions/vecberg",
    "zsh/*/_vecberg",
    "fish/vendor_completions.d/vecberg.fish",
]

# What the manylinux policy lets a wheel take from the system, and SQLite.
SYSTEM_LIBRARY = re.compile(
    r"(ld-linux.*|lib(c|m|resolv|z|expat|gcc_s|stdc\+\+|nss_\w+|sqlite3))\.so"
)


def assert_has_extras(prefix):
    assert [extra for extra in EXTRAS if not list(prefix.glob(f"share/{extra}"))] == []


def exported(path):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", path], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def test_the_wheel_does_everything_with_its_own_libraries(machine, wheel, services):
    machine(f"{VENV} && pip install --no-compile {wheel}")
    assert_has_extras(machine.home / "venv")
    assert exported(*machine.home.glob("venv/**/_native.abi3.so")) == {"PyInit__native"}
    jobs.python_job(machine, ACTIVATE, **jobs.remote_catalog(services))
    maps = "import vecberg, sqlite3; print(open('/proc/self/maps').read())"
    assert len(set(re.findall(r"/\S*libsqlite3\S*", machine(f'venv/bin/python -c "{maps}"')))) == 1

    # SASL's plugins are the system's, and optional.
    traced = f"{ACTIVATE}; export LD_DEBUG=libs LD_DEBUG_OUTPUT=trace SASL_PATH=none"
    jobs.services_job(machine, traced, services)
    jobs.https_job(machine, f"{traced} SSL_CERT_FILE=cert.pem")
    traces = [
        text for path in machine.home.glob("trace.*") if "_load-" in (text := path.read_text())
    ]
    loaded = {Path(path) for path in re.findall(r"calling init: (.*)", "".join(traces))}
    own = {path for path in loaded if path.is_relative_to(machine.home)}
    assert {"libcurl", "libpq", "librdkafka", "libmicrohttpd"} <= {
        path.name.split("-")[0] for path in own
    }
    assert [path for path in loaded - own if not SYSTEM_LIBRARY.match(path.name)] == []


def test_the_wheels_command_works_from_any_folder_and_ends_with_its_reader(machine, wheel):
    machine(f"{VENV} && pip install --no-deps --target elsewhere {wheel}")
    command = "PYTHONPATH=elsewhere elsewhere/bin/vecberg"
    assert machine(f"{command} --version").startswith("vecberg ")
    status = machine(f"exec 3> >(:); wait $!; {command} manual >&3 || echo $?")
    assert int(status) == 128 + signal.SIGPIPE


def test_the_wheel_carries_the_licences_of_what_it_bundles(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    licences = {Path(name).name for name in names if "/licenses/" in name}
    assert {"LICENSE", "libcurl4", "libgnutls30", "libkeyutils1", "LGPL-2.1"} <= licences
    assert "manylinux" in wheel.name


def test_pip_installs_from_a_git_url(machine):
    machine.clone()
    # With these it finds the objects of the other builds in ccache.
    machine(f"""{VENV}
        export CC=cc CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD TMPDIR=$PWD
        SKBUILD_BUILD_DIR=build pip install --no-compile "git+file://$PWD/vecberg"
        rm -rf vecberg""")
    assert_has_extras(machine.home / "venv")
    jobs.command_job(machine, ACTIVATE)
    jobs.python_job(machine, ACTIVATE)


def test_the_debian_package_needs_what_it_loads_and_works(machine, deb):
    depends = machine(f"dpkg-deb --field {deb} Depends")
    needed = {part.split()[0] for part in depends.split(",")}
    sources = [*ROOT.glob("src/**/*.c"), *ROOT.glob("server/*.c")]
    opened = re.findall(r'"(lib\w+)\.so\.(\d+)"', "".join(path.read_text() for path in sources))
    assert opened
    assert {"libc6", "libjansson4", *map("".join, opened)} <= needed
    machine(f"apt-get install --simulate {deb}; dpkg-deb --extract {deb} .")
    assert_has_extras(machine.home / "usr")
    jobs.command_job(machine, "PATH=~/usr/bin:$PATH")


@pytest.fixture
def prefix(machine):
    machine(f"cmake --install {ROOT}/build --prefix ~/prefix")
    return machine.home / "prefix"


def test_cmake_installs_for_pkg_config_and_find_package(machine, prefix):
    setup = f"""export PATH={prefix}/bin:$PATH LD_LIBRARY_PATH={prefix}/lib
        export PKG_CONFIG_PATH={prefix}/lib/pkgconfig"""
    assert_has_extras(prefix)
    jobs.command_job(machine, setup)
    jobs.c_job(machine, setup)


def test_the_library_exports_its_public_names_and_no_others(prefix):
    headers = "".join(path.read_text() for path in prefix.glob("include/vecberg/*.h"))
    declared = set(re.findall(r"^VB_API [^(]*?(\w+)\(", headers, re.MULTILINE))
    assert exported(prefix / "lib/libvecberg.so") == declared


def test_each_header_compiles_alone_in_c_and_cpp(machine, prefix):
    check = f"-fsyntax-only -Wall -Wextra -Werror -I {prefix}/include {prefix}/include/vecberg/*.h"
    machine(f"cc -std=c11 -x c {check}; c++ -std=c++17 -x c++ {check}")


def test_man_finds_a_page_that_has_no_mistakes(machine, prefix):
    page = machine(f"PATH={prefix}/bin:$PATH MANWIDTH=120 man --warnings=w vecberg 2>&1")
    assert page.startswith("VECBERG(1)")
    assert "warning:" not in page
    assert "vecberg search shop.items --query q.npy --where \"tenant = 'acme'\"" in page
