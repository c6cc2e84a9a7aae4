"""Confluent's REST API, request by request."""

import json

import pytest
from avro_cases import record

import vecberg

V1 = {"schema": json.dumps(record(id="long"))}
V2 = {"schema": json.dumps(record(id="long", n=("int", {"default": 0})))}
BAD = {"schema": json.dumps(record(id="string"))}


@pytest.fixture
def server(serve):
    """The subject `s` has V1."""
    running = serve()
    assert running("POST", "/subjects/s/versions", V1)["id"] == 1
    return running


def code_of(server, method, path, body=None):
    reply = server.request(method, path, body)
    assert str(reply.json["error_code"]).startswith(str(reply.status))
    return reply.json["error_code"]


def test_error_codes(server):
    for code, *request in [
        (40401, "GET", "/subjects/none/versions"),
        (40401, "POST", "/subjects/none", V1),
        (40402, "GET", "/subjects/s/versions/2"),
        (40403, "POST", "/subjects/s", V2),
        (40403, "GET", "/schemas/ids/99999999999999999999"),
        (40403, "GET", "/schemas/guids/none"),
        (40405, "DELETE", "/subjects/s?permanent=true"),
        (40407, "DELETE", "/subjects/s/versions/1?permanent=true"),
        (40408, "GET", "/config/s"),
        (40409, "GET", "/mode/s"),
        (40410, "GET", "/associations/resources/-/topic"),
        (40901, "POST", "/subjects/s/versions", BAD),
        (42201, "POST", "/subjects/s/versions", {"schema": "{"}),
        (42201, "POST", "/subjects/s/versions", {}),
        (42202, "GET", "/subjects/s/versions/0"),
        (42203, "PUT", "/config", {"compatibility": "SIDEWAYS"}),
        (42204, "PUT", "/mode", {"mode": "SLOW"}),
        (42205, "PUT", "/mode", {"mode": "IMPORT"}),
        (42205, "PUT", "/config", {"defaultRuleSet": {}}),
        (42205, "PUT", "/config", {"compatibilityPolicy": "LENIENT"}),
        (42205, "POST", "/subjects/s/versions", V2 | {"id": 50}),
        (42205, "POST", "/subjects/s/versions", V2 | {"schemaTagsToAdd": [{"tags": ["PII"]}]}),
        (42205, "GET", "/schemas?ruleType=ENCRYPT"),
        (42208, "GET", "/schemas/ids/1?subject=:.other:s"),
        (42201, "POST", "/compatibility/subjects/s/versions", {"schema": "{"}),
        (42201, "POST", "/fingerprints"),
        (400, "POST", "/subjects/s/versions", b"[1"),
        (400, "POST", "/subjects/s/versions", b"{}\0"),
        (405, "PATCH", "/subjects"),
    ]:
        assert code_of(server, *request) == code, request
    refusal = server("POST", "/subjects/p/versions", {"schema": "", "schemaType": "PROTOBUF"}, 422)
    assert "PROTOBUF schemas are not supported" in refusal["message"]
    assert server.request("GET", "/associations").status == 404


def test_an_escaped_slash_is_part_of_the_subject(server):
    server("POST", "/subjects/a%2Fb+c/versions?subject=other", V1)
    assert server("GET", "/subjects") == ["a/b+c", "s"]
    assert server("GET", "/subjects?subjectPrefix=a%2F") == ["a/b+c"]
    assert server("GET", "/subjects?offset=1&limit=1") == ["s"]


def test_a_schema_is_found_in_each_way(server):
    entry = server("GET", "/subjects/s/versions/latest")
    assert server("POST", "/subjects/s", V1) == server("GET", "/subjects/s/versions/-1") == entry
    assert server("GET", "/schemas") == [entry]
    assert server("GET", f"/schemas/guids/{entry['guid']}")["schema"] == V1["schema"]
    for path in ["/schemas/ids/1/schema", "/subjects/s/versions/1/schema"]:
        assert server.request("GET", path).body.decode() == V1["schema"]
    assert server("GET", "/schemas/ids/1/versions") == [{"subject": "s", "version": 1}]
    server("POST", "/subjects/s/versions", V2)
    assert [found["id"] for found in server("GET", "/schemas?latestOnly=true")] == [2]


def test_verbose_compatibility(server):
    assert server("POST", "/compatibility/subjects/s/versions/1", V2) == {"is_compatible": True}
    assert server("POST", "/compatibility/subjects/new/versions/latest", V2)["is_compatible"]
    answer = server("POST", "/compatibility/subjects/s/versions?verbose=True", BAD)
    assert not answer["is_compatible"]
    assert "id: the writer has long" in answer["messages"][0]


def test_metadata_and_rules_are_kept_and_inherited(server):
    extras = {"metadata": {"properties": {"major": "2"}}, "ruleSet": {"domainRules": []}}
    assert server("POST", "/subjects/s/versions", V1 | extras)["version"] == 2
    assert server("POST", "/subjects/s/versions", V1)["version"] == 2
    assert extras.items() <= server("POST", "/subjects/s/versions", V2).items()
    assert server("GET", "/subjects/s/metadata?key=major&value=2")["version"] == 3
    assert code_of(server, "GET", "/subjects/s/metadata?key=major&value=3") == 40403


def test_deleting_versions(server):
    server("POST", "/subjects/s/versions", V2)
    assert server("DELETE", "/subjects/s/versions/latest") == 2
    assert code_of(server, "DELETE", "/subjects/s/versions/2") == 40406
    assert server("GET", "/subjects/s/versions") == [1]
    assert server("GET", "/subjects/s/versions?deleted=true") == [1, 2]
    assert server("GET", "/subjects/s/versions?deletedOnly=true") == [2]
    again = server("POST", "/subjects/s/versions", V2)
    assert (again["id"], again["version"]) == (2, 3)
    assert server("DELETE", "/subjects/s/versions/2?permanent=true") == 2
    assert server("GET", "/schemas/ids/2")["schema"] == V2["schema"]
    assert server("DELETE", "/subjects/s") == [1, 3]
    assert code_of(server, "DELETE", "/subjects/s") == 40404
    assert server("GET", "/subjects?deleted=true") == ["s"]


def test_read_only_modes(server):
    server("PUT", "/mode", {"mode": "READONLY"})
    assert server("POST", "/subjects/s/versions", V1)["id"] == 1
    assert code_of(server, "POST", "/subjects/s/versions", V2) == 42205
    assert code_of(server, "DELETE", "/subjects/s") == 42205
    server("PUT", "/mode/s", {"mode": "READWRITE"})
    assert server("POST", "/subjects/s/versions", V2)["id"] == 2
    server("PUT", "/mode", {"mode": "READONLY_OVERRIDE"})
    assert code_of(server, "DELETE", "/subjects/s") == 42205


def test_an_import_keeps_ids_versions_and_guids(server):
    guid = "0f8fad5b-d9cb-469f-a165-70867728950e"
    path = "/subjects/moved/versions"
    server("PUT", "/mode/moved", {"mode": "IMPORT"})
    for _ in range(2):
        entry = server("POST", path, V2 | {"id": 100_007, "version": 5, "guid": guid})
        assert (entry["id"], entry["version"], entry["guid"]) == (100_007, 5, guid)
    assert server("POST", path, BAD | {"id": 40, "version": 2})["id"] == 40
    assert server("POST", path, V1 | {"id": 41})["version"] == 6
    for body in [V1 | {"id": 40}, V1 | {"id": 42, "version": 2}, {"schema": '"int"'}]:
        assert code_of(server, "POST", path, body) == 42205
    assert server("POST", "/subjects/new/versions", {"schema": '"int"'})["id"] == 100_008


def test_the_lesser_options_mean_what_they_do_to_confluent(server):
    guid = server("POST", "/subjects/s/versions", V2)["guid"]
    assert server("GET", f"/schemas/guids/{guid}/ids") == [{"context": ".", "id": 2}]
    assert server("GET", "/schemas/ids/1?fetchMaxId=true&subject=s")["maxId"] == 2
    server("DELETE", "/subjects/s/versions/LATEST")
    assert server("GET", "/subjects/s/versions?deletedAsNegative=true") == [1, -2]
    assert server("POST", "/compatibility/subjects/new/versions/-1", V1)["is_compatible"]
    invalid = server("POST", "/compatibility/subjects/s/versions?verbose=true", {"schema": "{"})
    assert not invalid["is_compatible"]
    assert "invalid JSON" in invalid["messages"][0]
    server("PUT", "/mode", {"mode": "READONLY"})
    assert server("DELETE", "/mode") == {"mode": "READONLY"}
    assert server("GET", "/mode") == {"mode": "READWRITE"}


def test_a_resolved_schema_stands_alone_and_means_the_same(server):
    part = {"type": "fixed", "name": "Part", "size": 2}
    server("POST", "/subjects/part/versions", {"schema": json.dumps(part)})
    whole = record(a="Part", b="Part") | {"namespace": "shop"}
    references = [{"name": "Part", "subject": "part", "version": 1}]
    body = {"schema": json.dumps(whole), "references": references}
    number = server("POST", "/subjects/whole/versions", body)["id"]
    stored = server("GET", "/subjects/whole/versions/1?report=true")
    for path in (f"/schemas/ids/{number}", "/subjects/whole/versions/1"):
        resolved = server("GET", f"{path}?format=resolved")["schema"]
        assert vecberg.Schema(resolved).canonical == stored["canonical"]
