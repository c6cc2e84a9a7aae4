"""What a registry does wherever it is kept. Test modules import these, and give the fixtures:
`address` is an empty store, and `registry` is open on it, directly or through a server."""

import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from avro_cases import decimal, record, shared, timestamp

import vecberg
from vecberg import InvalidInputError, NotFoundError, Reference, Schema, ValidationException

V1 = record(id="long", title="string")
V2 = record(id="long", title="string", brand=(["null", "string"], {"default": None}))


def test_a_version_keeps_all_that_was_given(registry):
    assert registry.subjects() == []
    text = json.dumps(V1, indent=2)
    first = registry.register("a/b é", text, note="First", business_version="1.0")
    second = registry.register("a/b é", V2)
    assert (first.id, first.version, second.id, second.version) == (1, 1, 2, 2)
    assert (first.note, first.business_version) == ("First", "1.0")
    assert (second.report.verdict, second.report.changes) == ("compatible", ["structure"])
    assert registry.versions("a/b é") == [first, second]
    assert registry.schema("a/b é", 1).text == registry.schema_of_id(1).text == text
    assert registry.register("other", V2).id == registry.schema("a/b é").id == 2
    assert registry.subjects() == ["a/b é", "other"]


def test_another_spelling_is_the_same_schema(registry):
    first = registry.register("s", V1)
    for change, spelling in [
        ("whitespace", json.dumps(V1, indent=4)),
        ("key_order", json.dumps(V1, sort_keys=True)),
        ("namespace", V1 | {"name": "Item", "namespace": "shop"}),
        ("shorthand", record(id={"type": "long"}, title="string")),
    ]:
        verdict = registry.check("s", spelling)
        assert (verdict.verdict, verdict.changes) == ("same_canonical_form", [change])
        assert registry.register("s", spelling) == first


def test_a_doc_or_a_default_makes_a_version_that_is_still_a_hit(registry):
    registry.register("s", V1)
    documented = V1 | {"doc": "For sale"}
    defaulted = record(id=("long", {"default": 0}), title="string") | {"doc": "For sale"}
    for number, change, schema in [(2, "doc", documented), (3, "default", defaulted)]:
        added = registry.register("s", schema)
        assert (added.version, added.report.verdict) == (number, "same_canonical_form")
        assert added.report.changes == [change]
        assert json.loads(registry.schema("s").text) == schema
    assert registry.negotiate(crc64=Schema(V1).crc64).outcome == "hit"


@pytest.mark.parametrize(
    ("before", "after"),
    [(decimal(9, 2), decimal(9, 4)), (timestamp("millis"), timestamp("micros"))],
)
def test_a_changed_logical_type_is_refused_or_else_ambiguous(registry, before, after):
    registry.register("s", record(x=before))
    message = registry.encode(registry.schema("s"), {"x": 5}, "single-object")
    verdict = registry.check("s", record(x=after))
    assert not verdict
    assert (verdict.changes, verdict.breaks[0].path) == (["logical_type"], "x")
    with pytest.raises(ValidationException, match="decodes otherwise"):
        registry.encode(Schema(record(x=after)), {"x": 5}, "single-object")

    registry.configure("s", logical_types="ignore")
    registry.register("s", record(x=after))
    assert registry.negotiate(crc64=registry.schema("s").crc64).ids == [1, 2]
    with pytest.raises(ValidationException, match="ambiguous"):
        registry.decode(message)


def test_the_seven_levels(registry):
    optional = ("int", {"default": 0})
    history = [record(id="long", a="int"), record(id="long", a=optional, b=optional)]
    changes = {
        "backward only": record(a=optional),
        "forward only": record(id="long", a="int", c="int"),
        "backward, but not to the first": record(id="long", a="int", b="int"),
        "forward, but not to the first": record(id="long"),
    }
    registry.configure(level="none")
    for schema in history:
        registry.register("s", schema)
    for level, expected in {
        "none": [True, True, True, True],
        "backward": [True, False, True, True],
        "backward_transitive": [True, False, False, True],
        "forward": [False, True, True, True],
        "forward_transitive": [False, True, True, False],
        "full": [False, False, True, True],
        "full_transitive": [False, False, False, False],
    }.items():
        registry.configure("s", level=level)
        assert [bool(registry.check("s", schema)) for schema in changes.values()] == expected, level


def test_the_gate_names_the_consumers_that_would_break(registry):
    registry.register("s", V1)
    registry.set_consumer("s", "search", V1)
    registry.set_consumer("s", "billing", record(id="long"))
    change = record(id="long", price="double")
    verdict = registry.check("s", change)
    assert verdict.broken_consumers == ["search"]
    assert [(found.path, found.reader) for found in verdict.breaks] == [
        ("price", "the new schema"),
        ("title", "consumer search"),
    ]
    registry.configure("s", level="none")
    with pytest.raises(ValidationException, match=r"would break search.*title"):
        registry.register("s", change)
    with pytest.raises(ValidationException, match="late cannot read the latest version: sku"):
        registry.set_consumer("s", "late", record(sku="string"))
    registry.remove_consumer("s", "search")
    assert list(registry.consumers("s")) == ["billing"]
    assert registry.register("s", change).version == 2


def test_both_framings_decode_as_the_reader_sees_them(registry):
    registry.register("n", {"type": "int"})
    number = registry.schema("n")
    assert registry.encode(number, 1) == b"\0\0\0\0\1\2"
    assert registry.encode(number, 1, "single-object").hex() == "c3018f5c393f1ad5757202"
    registry.register("s", V1)
    for framing in ["confluent", "single-object"]:
        message = registry.encode(registry.schema("s"), {"id": 7, "title": "Mug"}, framing)
        assert registry.decode(message) == {"id": 7, "title": "Mug"}
        assert registry.decode(message, Schema(V2)) == {"id": 7, "title": "Mug", "brand": None}
    for message in [b"\0\0\0\0\x63\2", b"\0\xff\xff\xff\xff\2", b"\xc3\1" + bytes(9)]:
        with pytest.raises(NotFoundError):
            registry.decode(message)
    for message in [b"", b"\0\0\0", b"{}", b"\xc3\2" + bytes(9)]:
        with pytest.raises(vecberg.CorruptDataError, match="framing"):
            registry.decode(message)


def test_the_message_of_apache_avro(registry):
    folder = shared("corpus/avro/messageV1")
    registry.register("s", (folder / "test_schema.avsc").read_text())
    message = (folder / "test_message.bin").read_bytes()
    value = {"id": 42, "name": "Bill", "tags": ["dog_lover", "cat_hater"]}
    assert registry.decode(message) == value
    assert registry.encode(registry.schema("s"), value, "single-object") == message


def test_negotiation_checks_all_that_the_client_knows(registry):
    known = Schema(V1).fingerprints()
    assert registry.negotiate(md5=known.md5).outcome == "miss"
    registry.register("s", V1)
    for member in ["crc64", "md5", "sha256"]:
        given = {member: getattr(known, member).upper()}
        assert registry.negotiate(**given, length=known.length).id == 1
        assert registry.negotiate(**given, length=known.length + 1).outcome == "conflict"
    assert registry.negotiate(crc64=known.crc64, sha256="0" * 64).outcome == "conflict"
    assert registry.negotiate(canonical=known.canonical).outcome == "hit"
    for given in [{}, {"crc64": "12"}, {"md5": "0" * 32, "canonical": known.canonical}]:
        with pytest.raises(InvalidInputError):
            registry.negotiate(**given)


@pytest.mark.parametrize("is_registered", [True, False])
def test_a_real_collision_blocks_its_fingerprint(registry, address, is_registered):
    a, b = (Schema(shared(f"cases/collision-{name}.avsc").read_text()) for name in "ab")
    assert a.crc64 == b.crc64
    registry.register("a", a)
    value = dict(
        zip([field["name"] for field in json.loads(a.text)["fields"]], [1.5, "x"], strict=True)
    )
    framed = {
        f: registry.encode(registry.schema("a"), value, f) for f in ["confluent", "single-object"]
    }
    if is_registered:
        registry.register("b", b)
    else:
        assert registry.negotiate(canonical=b.canonical).outcome == "conflict"
    for client in [registry, vecberg.load_registry(address)]:
        assert client.negotiate(crc64=a.crc64, length=len(a.canonical)).outcome == "conflict"
        with pytest.raises(ValidationException, match="conflict"):
            client.decode(framed["single-object"])
        assert client.decode(framed["confluent"]) == value
        assert client.negotiate(sha256=a.fingerprints().sha256).id == 1


def test_references_are_pinned_and_protected(registry):
    registry.register("money", record("Money", amount=decimal(9, 2)))
    registry.register("line", record("Line", price="Money"), references=[("Money", "money")])
    references = [Reference("Line", "line", 1), Reference("Money", "money", 1)]
    registry.register("order", record("Order", line="Line", total="Money"), references=references)
    registry.register("money", record("Money"))
    value = {"line": {"price": {"amount": Decimal("1.50")}}, "total": {"amount": Decimal("3.00")}}
    for framing in ["confluent", "single-object"]:
        assert registry.decode(registry.encode(registry.schema("order"), value, framing)) == value
    for version in [None, 1]:
        with pytest.raises(InvalidInputError, match="refers to it"):
            registry.delete("money", version)
    with pytest.raises(InvalidInputError, match="reference Gone: there is no subject"):
        registry.register("s", V1, references=[("Gone", "gone")])


def test_an_id_outlives_a_soft_delete_and_is_never_given_again(registry, address):
    registry.register("s", V1)
    with pytest.raises(NotFoundError, match="softly first"):
        registry.delete("s", permanent=True)
    registry.delete("s")
    assert registry.subjects() == []
    assert registry.schema_of_id(1).id == 1
    registry.delete("s", permanent=True)
    with pytest.raises(NotFoundError):
        vecberg.load_registry(address).schema_of_id(1)
    assert registry.negotiate(crc64=Schema(V1).crc64).outcome == "miss"
    assert registry.register("s", V2).id == 2


def test_a_migration_reads_both_keys_until_it_is_finished(registry):
    timed = Schema(record(at=timestamp("millis")))
    old_key, new_key = (timed.fingerprints(name).crc64 for name in ["spec-1", "python-1"])
    registry.register("s", timed)
    old_message = registry.encode(timed, {"at": 0}, "single-object")
    with pytest.raises(InvalidInputError, match='state is "none"'):
        registry.migrate("switch")

    status = registry.migrate("prepare", to="python-1")
    assert (status["state"], status["changed_fingerprints"]) == ("comparing", 1)
    assert [registry.negotiate(crc64=key).id for key in [old_key, old_key, new_key]] == [1, 1, 1]
    seen = [(keys["hit"], keys["miss"]) for keys in registry.migrate()["keys"]]
    assert seen == [(2, 1), (1, 2)]

    assert registry.migrate("switch")["active"] == "python-1"
    new_message = registry.encode(timed, {"at": 0}, "single-object")
    assert new_message[2:10][::-1].hex() == new_key
    assert registry.decode(old_message) == registry.decode(new_message)
    assert registry.migrate("rollback")["active"] == "spec-1"
    assert registry.encode(timed, {"at": 0}, "single-object") == old_message

    registry.migrate("switch")
    assert registry.migrate("finish")["state"] == "none"
    assert [registry.negotiate(crc64=key).outcome for key in [old_key, new_key]] == ["miss", "hit"]


def test_a_migration_shows_what_it_changes_and_guesses_nothing(registry):
    registry.configure(logical_types="ignore")
    registry.register("s", record(at="long"))
    registry.migrate("prepare", to="python-1")
    registry.register("s", record(at=timestamp("millis")))
    status = registry.migrate("switch")
    assert status["changed_verdicts"] == 1
    assert [keys["ambiguous_fingerprints"] for keys in status["keys"]] == [0, 1]
    # Under the new keys it is a hit, but an old producer of the second version sends it too.
    key = Schema(record(at="long")).crc64
    assert registry.negotiate(crc64=key).outcome == "ambiguous"
    assert registry.negotiate(crc64=key, canonicalizer="python-1").id == 1
    registry.migrate("rollback")
    assert registry.migrate("rollback")["state"] == "none"


def test_of_racing_changes_that_exclude_each_other_one_passes(address, serve):
    clients = [vecberg.load_registry(serve("--registry", address).url) for _ in range(2)] * 3
    kinds = [
        "int",
        "string",
        "boolean",
        *({"type": "fixed", "name": "F", "size": n} for n in (1, 2, 3)),
    ]
    start = threading.Barrier(len(clients))

    def race(client, kind):
        won = []
        for number in range(25):
            start.wait()
            try:
                client.register(f"s{number}", record(x=kind))
                won.append(number)
            except ValidationException:
                continue
        return won

    with ThreadPoolExecutor(len(clients)) as pool:
        wins = [number for won in pool.map(race, clients, kinds) for number in won]
    assert sorted(wins) == list(range(25))
    assert all(len(clients[0].versions(f"s{number}")) == 1 for number in wins)


def test_a_killed_server_loses_nothing_that_it_acknowledged(address, serve):
    acknowledged = {}

    def register_until_killed(server, prefix):
        try:
            for number in range(10**6):
                subject = f"{prefix}_{number}"
                body = {"schema": json.dumps(record(subject))}
                acknowledged[subject] = server("POST", f"/subjects/{subject}/versions", body)["id"]
                if subject.endswith("a_5"):
                    killer.start()
        except (OSError, http.client.HTTPException):
            return

    for turn in range(6):
        server = serve("--registry", address)
        killer = threading.Timer(0.007 * turn, server.kill)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(register_until_killed, [server] * 2, [f"s{turn}a", f"s{turn}b"]))
        killer.join()

    registry = vecberg.load_registry(address)
    assert len(set(acknowledged.values())) == len(acknowledged) >= 36
    assert acknowledged.keys() <= set(registry.subjects())
    for subject in registry.subjects():
        schema = registry.schema(subject)
        assert registry.negotiate(crc64=schema.crc64).id == acknowledged.get(subject, schema.id)


def test_what_is_too_large_or_not_avro_is_refused(registry):
    for subject, schema, cause in [
        ("s", V1 | {"doc": "x" * 2**20}, "over the limit"),
        ("s", "[" * 100_000, "nested too deeply"),
        ("s", '{"type":"array","items":' * 450 + '"int"' + "}" * 450, "nested more than"),
        ("s", record("a." * 300 + "B"), "longer than the limit"),
        ("s", record(id="lng"), r"shop\.Item\.id: \"lng\""),
        ("x" * 1001, V1, "1 to 1000 bytes"),
        ("line\nbreak", V1, "control character"),
        (":.staging:s", V1, "contexts"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            registry.register(subject, schema)
    assert registry.subjects() == []
