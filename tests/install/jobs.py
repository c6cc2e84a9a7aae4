"""What each way of installing must be able to do. `setup` is shell code that puts it at hand."""

import json
import re
import uuid

from confluent_kafka import Producer
from machines import ROOT

# Row n has the vector (n, 1), so the even rows nearest to 10.9 are 10 and 12.
MAIN_JOB = r"""
{ echo id,tenant,emb; for n in {0..299}; do echo "$n,t$((n % 2)),\"[$n,1]\""; done; } > rows.csv
{
    vecberg create shop.items --from rows.csv --vector emb --key id
    vecberg index create shop.items
    vecberg update shop.items --set "tenant = 't0'" --where 'id = 11'
} >&2
vecberg search shop.items --query 10.9,1 -k 3 --where "tenant = 't0'" --format json
"""

PYTHON_JOB = """
import numpy as np, vecberg
vectors = np.float32([[n, 1] for n in range(300)])
rows = {"id": np.arange(300), "tenant": ["t0", "t1"] * 150, "emb": vectors}
items = vecberg.load_catalog().create_table("shop.python", rows=rows, vectors="emb", key="id")
items.create_index()
items.update("id = 11", set="tenant = 't0'")
print(*items.search([10.9, 1], k=3, row_filter="tenant = 't0'").to_numpy("id"))
"""

# Leaves the URL of a server in $url, and its certificate in cert.pem.
SERVE = """
exec 3< <(exec vecberg serve --listen 127.0.0.1:0 --tls-certificate cert.pem --tls-key key.pem)
trap "kill $!; wait $!" EXIT
read -r url <&3
"""

SCHEMA = json.dumps({"type": "record", "name": "Event", "fields": [{"name": "id", "type": "long"}]})


def documented(heading):
    """The commands under a heading of docs/install.md."""
    section = (ROOT / "docs/install.md").read_text().split(f"## {heading}\n")[1]
    return re.search(r"```sh.*?\n(.*?)```", section, re.DOTALL)[1]


def command_job(machine, setup, **variables):
    reply = json.loads(machine(f"{setup}\n{MAIN_JOB}", **variables))
    assert [row["id"] for row in reply["rows"]] == [11, 10, 12]
    assert reply["index_version"]


def python_job(machine, setup, **variables):
    assert machine(f'{setup}\npython -c "$JOB"', JOB=PYTHON_JOB, **variables) == "11 10 12\n"


def c_job(machine, setup):
    """Builds the example both ways, and runs it on the table of `command_job`."""
    machine.receive(ROOT / "examples/search.c")
    (machine.home / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(search C)\nfind_package(vecberg REQUIRED)\n"
        "add_executable(search search.c)\ntarget_link_libraries(search vecberg::vecberg)\n"
    )
    machine(f"""{setup}
        cc search.c $(pkg-config --cflags --libs vecberg) -o search
        cmake -S . -B found && cmake --build found
        echo '[10.9, 1]' > query.json""")
    for program in ["./search", "found/search"]:
        rows = machine(f"{setup}\n{program} shop.items query.json").splitlines()
        assert [row.split(",")[0] for row in rows[:4]] == ["id", "11", "10", "12"]


def remote_catalog(services):
    """The environment for a catalog in PostgreSQL, with its files in S3."""
    settings = services.object_store.properties | {
        "uri": services.postgres.new_database(),
        "warehouse": f"s3://{services.object_store.BUCKET}/{uuid.uuid4().hex}",
    }
    prefix = "PYICEBERG_CATALOG__DEFAULT__"
    return {
        prefix + key.upper().replace(".", "__").replace("-", "_"): value
        for key, value in settings.items()
    }


def services_job(machine, setup, services):
    """Needs each of the libraries that are opened at their first use."""
    command_job(machine, setup, **remote_catalog(services))

    topic, producer = uuid.uuid4().hex, Producer({"bootstrap.servers": services.brokers})
    producer.produce(topic, b"\0\0\0\0\1\x0e")  # by schema 1, the number 7
    assert producer.flush(60) == 0
    script = f"""{setup}
        vecberg schema register {topic}-value - <<< '{SCHEMA}' >&2
        vecberg ingest shop.events --brokers {services.brokers} --topic {topic} --until-end >&2
        vecberg scan shop.events --format csv --select id"""
    assert machine(script).split() == ["id", "7"]

    for name in ["cert.pem", "key.pem"]:
        machine.receive(services.tls / name)
    refusal = machine(f'{setup}\n{SERVE}\n! vecberg schema list --registry "$url" 2>&1')
    assert "certificate" in refusal


def https_job(machine, setup):
    """After `services_job`, on a machine that trusts its certificate."""
    assert "-value" in machine(f'{setup}\n{SERVE}\nvecberg schema list --registry "$url"')
