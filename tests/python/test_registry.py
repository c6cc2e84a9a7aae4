"""The registry in SQLite: from Python, through a server, and from the command."""

import http.server
import json
import sqlite3
import threading
from contextlib import closing

import pytest
from avro_cases import record, shared
from registry_behaviour import *  # noqa: F403
from registry_behaviour import V1, V2

import vecberg


@pytest.fixture
def address(warehouse):
    return warehouse / "registry.db"


@pytest.fixture(params=["store", "url"])
def registry(request, serve):
    return vecberg.load_registry(serve().url if request.param == "url" else None)


def test_reading_makes_no_store_and_a_missing_one_is_not_an_unknown_schema(warehouse):
    registry = vecberg.load_registry()
    assert registry.subjects() == []
    assert registry.check("s", V1)
    for message in [b"\0\0\0\0\1", b"\xc3\1" + bytes(8)]:
        with pytest.raises(vecberg.StorageError, match="no registry in"):
            registry.decode(message)
    assert not warehouse.exists()


def test_a_later_format_is_refused(address):
    vecberg.load_registry().register("s", V1)
    with closing(sqlite3.connect(address)) as database, database:
        database.execute("UPDATE vecberg_settings SET value = '2' WHERE name = 'format'")
    with pytest.raises(vecberg.StorageError, match="format 2"):
        vecberg.load_registry().subjects()


def test_known_schemas_decode_while_the_server_is_away(serve):
    server = serve()
    registry = vecberg.load_registry(server.url)
    registry.register("n", '"int"')
    messages = [registry.encode(registry.schema("n"), 7, f) for f in ["confluent", "single-object"]]
    server.kill()
    with pytest.raises(vecberg.StorageError):
        registry.register("n", '"long"')  # after which fingerprints are due to be checked again
    assert list(map(registry.decode, messages)) == [7, 7]
    with pytest.raises(vecberg.StorageError):
        registry.decode(b"\0\0\0\0\2\2")


@pytest.fixture
def foreign():
    """A server that gives the answers in `.answers`, by path, and else 404."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.authorization = self.headers.get("Authorization")
            missing = (404, {"error_code": 404, "message": "HTTP 404 Not Found"})
            status, body = server.answers.get(self.path.partition("?")[0], missing)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST = do_PUT = answer

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://user:p%40ss@127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_registry_of_another_maker(foreign):
    listed = [{"id": 8, "schemaType": "JSON", "schema": "{}"}, {"id": 9, "schema": '"int"'}]
    foreign.answers = {
        "/schemas": (200, listed),
        "/schemas/ids/9": (200, {"schema": '"int"'}),
        "/schemas/ids/8": (200, listed[0]),
        "/schemas/ids/7": (404, {"error_code": 40403, "message": "Schema 7 not found"}),
        "/schemas/ids/6": (401, {"error_code": 401, "message": "Unauthorized"}),
        "/subjects/n/versions": (200, {"id": 9}),
        "/compatibility/subjects/n/versions": (200, {"is_compatible": False, "messages": ["no"]}),
    }
    registry = vecberg.load_registry(foreign.url)
    assert registry.register("n", '"int"').id == 9
    assert foreign.authorization == "Basic dXNlcjpwQHNz"
    assert registry.check("n", '"string"').breaks == [vecberg.Break("no")]
    for framing in ["confluent", "single-object"]:
        assert registry.decode(registry.encode(registry.schema_of_id(9), 5, framing)) == 5
    with pytest.raises(vecberg.UnsupportedError, match="consumers"):
        registry.set_consumer("n", "reader", '"int"')
    for number, refusal in [
        (8, vecberg.UnsupportedError),
        (7, vecberg.NotFoundError),
        (6, vecberg.StorageError),
        (5, vecberg.StorageError),  # a 404 that is not about the schema
    ]:
        with pytest.raises(refusal) as caught:
            registry.schema_of_id(number)
        assert "p%40ss" not in str(caught.value)


def test_a_hit_that_the_bytes_do_not_bear_out_is_a_conflict(foreign):
    foreign.answers = {
        "/fingerprints": (200, {"outcome": "hit", "id": 1, "canonical": '"long"'}),
        "/schemas/ids/1": (200, {"schema": '"long"'}),
    }
    with pytest.raises(vecberg.ValidationException, match="conflict"):
        vecberg.load_registry(foreign.url).decode(bytes.fromhex("c3018f5c393f1ad5757202"))


def test_the_gate_and_negotiation_are_logged_and_counted(serve):
    server = serve()
    registry = vecberg.load_registry(server.url, client="checkout")
    schemas = [vecberg.Schema(shared(f"cases/collision-{n}.avsc").read_text()) for n in "ab"]
    registry.register("a", schemas[0])
    registry.check("a", schemas[1])
    registry.negotiate(crc64=1)
    registry.register("b", schemas[1])
    gate = server.log("gate")[1]
    assert (gate["producer"], gate["verdict"]) == ("checkout", "incompatible")
    assert gate["fingerprint"] == server.log("fingerprint_conflict")[0]["fingerprint"]
    metrics = server.metrics()
    assert metrics["vecberg_registry_conflicts_total"] == 1
    labels = 'outcome="miss",consumer="checkout",canonicalizer="spec-1"'
    assert metrics[f"vecberg_registry_negotiations_total{{{labels}}}"] == 1


def test_the_commands(cli, tmp_path):
    for name, schema in [("v1", V1), ("v2", V2), ("bad", record(id="long"))]:
        (tmp_path / f"{name}.avsc").write_text("\ufeff" + json.dumps(schema))
    canonical = vecberg.Schema(V1).canonical
    assert cli("schema", "canonical", "-", input=json.dumps(V1)).stdout == canonical + "\n"
    key = cli.json("schema", "fingerprint", "v1.avsc")["crc64"]
    cli("schema", "negotiate", "--crc64", key, status=3)
    assert cli.json("schema", "register", "s", "v1.avsc", "--note", "First")["id"] == 1
    assert cli.json("schema", "negotiate", "v1.avsc")["outcome"] == "hit"
    cli("schema", "consumer", "s", "search", "v1.avsc")
    cli("schema", "check", "s", "v2.avsc")
    assert "consumer search" in cli("schema", "check", "s", "bad.avsc", status=3).stdout
    assert "would break search" in cli("schema", "register", "s", "bad.avsc", status=3).stderr
    cli("schema", "consumer", "s", "search", "--remove")
    assert cli.json("schema", "config", "s", "--level", "full")["compatibilityLevel"] == "FULL"
    assert cli.json("schema", "list") == [{"subject": "s"}]
    assert [entry["note"] for entry in cli.json("schema", "list", "s")] == ["First"]
    assert json.loads(cli("schema", "show", "s").stdout) == V1
    assert cli.json("schema", "migrate", "prepare", "--to", "python-1")["state"] == "comparing"

    (tmp_path / "box.avsc").write_text(json.dumps(record("Box", item="shop.Item")))
    assert "box.avsc: Box.item" in cli("schema", "canonical", "box.avsc", status=1).stderr
    assert canonical in cli("schema", "canonical", "box.avsc", "--include", "v1.avsc").stdout
    cli("schema", "register", "box", "box.avsc", "--reference", "shop.Item=s@1")
    assert cli.json("schema", "delete", "box") == {"deleted_versions": [1]}
