"""Events from librdkafka's mock cluster. tests/services has those that need Kafka itself."""

import json
import signal
import subprocess
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from events import ITEM_FIELDS, Topic, eventually, item, mock_cluster, record

import vecberg

ITEM = record(**ITEM_FIELDS)


@pytest.fixture
def encode(topic):
    return topic.writer(ITEM)


def items(encode, first, end):
    return [encode(item(number)) for number in range(first, end)]


def test_events_become_searchable_rows_once(topic, encode, cli, pyiceberg_catalog):
    for partition in range(4):
        topic.send(items(encode, partition * 50, partition * 50 + 50), partition)
    arguments = topic.arguments("--vector", "emb", "--index", "l2", "--until-end")
    assert cli.json(*arguments)["added_rows"] == 200
    assert cli.json(*arguments)["commits"] == 0
    assert topic.rows() == [item(number) for number in range(200)]
    assert topic.table.search([7, 1, 2], k=1).to_numpy("id").tolist() == [7]
    assert topic.table.index_status()[0].metric == "l2"
    assert pyiceberg_catalog.load_table("shop.items").scan().to_arrow().num_rows == 200


def test_the_commit_that_adds_rows_indexes_them(topic, encode):
    topic.send(items(encode, 0, 2000))
    topic.ingest(vectors="emb")
    topic.table.create_index()
    topic.send(items(encode, 2000, 2010))
    done = topic.ingest()
    hits = topic.table.search([2005, 1, 2], k=1, snapshot_id=done.snapshot_id)
    assert (hits.mode, hits.to_numpy("id").tolist()) == ("index", [2005])


def test_both_framings_and_several_topics(topic, encode):
    other = Topic(topic.brokers, topic.warehouse)
    topic.send(items(encode, 0, 2))
    other.send([topic.registry.encode(vecberg.Schema(ITEM), item(2), "single-object")])
    topic.ingest(topics=[topic.name, other.name])
    other.send(items(encode, 3, 4), partition=1)
    assert other.ingest().messages == 1
    assert topic.ids() == [0, 1, 2, 3]


def test_a_frame_may_come_in_a_header(topic, encode):
    """The id 0 makes a payload that starts as a frame does."""

    def guid_frame(subject, schema):
        return b"\1" + uuid.UUID(topic.registry.register(subject, schema).guid).bytes

    def produce(value, key=None, **headers):
        topic.producer.produce(topic.name, value, key, 0, headers={"trace": b"x"} | headers)

    by_guid, by_id = guid_frame(topic.subject, ITEM), encode(item(0))[:5]
    for number, frame in enumerate([by_guid, by_id, by_guid]):
        produce(encode(item(number))[5:], __value_schema_id=frame)
    produce(None, b"\4", __key_schema_id=guid_frame("key", '"long"'))
    produce(b"\xff", __value_schema_id=by_guid)
    topic.send([])
    topic.ingest(key="id", dead_letters="shop.dead")
    assert topic.rows() == [item(0), item(1)]
    assert [row["value"] for row in topic.rows("shop.dead", by="offset")] == [by_guid + b"\xff"]
    assert topic.registry.decode(by_guid + encode(item(7))[5:]) == item(7)


def test_the_latest_message_of_a_key_wins_and_tombstones_delete(topic, encode):
    as_long = topic.writer("long", "long-key")
    as_record = topic.writer(record("Key", id="long"), "record-key")
    topic.send([None], key=b"9")
    assert topic.ingest(key="id").commits == 0
    topic.send(items(encode, 0, 6))
    topic.ingest(key="id")
    topic.send([encode(item(0, title="a")), encode(item(0, title="b")), encode(item(6))])
    for key in [b"1", as_long(2), as_record({"id": 3}), b"4", b"6"]:
        topic.send([None], key=key)
    topic.send([encode(item(4, title="back"))])
    done = topic.ingest()
    assert topic.rows() == [item(0, title="b"), item(4, title="back"), item(5)]
    assert (done.messages, done.added_rows, done.deleted_rows) == (9, 2, 5)
    topic.send([None], key=b"5")
    topic.ingest()
    topic.send(items(encode, 0, 1))
    topic.ingest(mode="append")
    assert topic.ids() == [0, 0, 4]


def test_start_applies_only_where_no_offset_is_recorded(topic, encode):
    topic.send(items(encode, 0, 1))
    topic.ingest()
    other = Topic(topic.brokers, topic.warehouse)
    other.send(items(encode, 1, 3))
    assert other.ingest(start="latest").messages == 0
    other.send(items(encode, 3, 4))
    other.ingest(start="latest")
    assert topic.ids() == [0, 3]


def test_a_late_start_is_recorded_at_once_so_that_a_kill_skips_nothing(topic, encode, cli):
    topic.send(items(encode, 0, 1))
    topic.ingest()
    other = Topic(topic.brokers, topic.warehouse)
    other.send(items(encode, 1, 3))
    table = vecberg.load_catalog(warehouse=topic.warehouse).load_table("shop.items")
    before = table.metadata_location
    command = [cli.path, *other.arguments("--start", "latest", "--commit-interval", "1h")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: table.refresh().metadata_location != before)
        finally:
            process.kill()
    other.send(items(encode, 3, 4))
    other.ingest(start="latest")
    assert topic.ids() == [0, 3]


def test_a_rollback_takes_the_offsets_back(topic, encode):
    topic.send(items(encode, 0, 3))
    first = topic.ingest().snapshot_id
    topic.send(items(encode, 3, 6))
    topic.ingest()
    topic.table.rollback_to_snapshot(first)
    assert topic.ingest().messages == 3
    assert topic.ids() == list(range(6))


def test_a_rollback_to_before_the_first_ingest_starts_afresh(topic, encode):
    import pyarrow as pa

    table = topic.catalog.create_table("shop.items", rows=pa.table({"id": [-1]}))
    before = table.current_snapshot().snapshot_id
    topic.send(items(encode, 0, 3))
    topic.ingest()
    topic.table.rollback_to_snapshot(before)
    topic.ingest()
    assert topic.ids() == [-1, 0, 1, 2]


@pytest.mark.parametrize("own_commit_follows", [False, True])
def test_history_that_another_engine_cut_stops_it(
    topic, encode, pyiceberg_catalog, own_commit_follows
):
    topic.send(items(encode, 0, 3))
    topic.ingest()
    foreign = pyiceberg_catalog.load_table("shop.items")
    foreign.delete("id = 0")
    topic.send(items(encode, 3, 4))
    topic.ingest()
    foreign.refresh().delete("id = 1")
    old = [snapshot.snapshot_id for snapshot in foreign.snapshots()[:-1]]
    foreign.maintenance.expire_snapshots().by_ids(old).commit()
    if own_commit_follows:
        topic.table.update("id = 2", set="title = 'changed'")
    topic.send(items(encode, 4, 5))
    with pytest.raises(vecberg.ValidationException, match="have expired"):
        topic.ingest(start="earliest")
    topic.ingest(recover="last-commit")
    assert topic.ingest().messages == 0
    assert topic.ids() == [2, 3, 4]


def test_offsets_lost_to_retention_stop_it(topic, encode, cli):
    topic.send(items(encode, 0, 1))
    topic.ingest()
    for number in range(1, 10):
        topic.send([encode(item(number, title="x" * 900_000))])
    failure = cli(*topic.arguments("--until-end"), status=3).stderr
    assert "partition 0: the table needs offset 1 next" in failure
    assert "retention has deleted" in failure
    topic.ingest(recover="earliest")
    assert topic.ids() == [0, 5, 6, 7, 8, 9]


def test_offsets_of_another_cluster_are_not_trusted(topic, encode):
    topic.send(items(encode, 0, 1))
    topic.ingest()
    with mock_cluster() as brokers, Topic(brokers, topic.warehouse) as twin:
        twin.name = topic.name
        twin.send(items(encode, 1, 4))
        with pytest.raises(vecberg.ValidationException, match="those of the cluster"):
            twin.ingest()
        twin.ingest(recover="earliest")
    assert topic.ids() == [0, 1, 2, 3]


def test_two_ingesters_never_double_a_row(topic, encode, cli):
    topic.send(items(encode, 0, 10))
    with topic.ingesting(cli) as one, topic.ingesting(cli) as other:
        for process in (one, other):
            eventually(lambda process=process: process.log("ingest_started"))
        for step in range(1, 6):
            topic.send(items(encode, step * 10, step * 10 + 10), step % 4)
            eventually(lambda step=step: step * 10 + 9 in topic.ids())
        eventually(lambda: one.log("ingest_offsets_moved") + other.log("ingest_offsets_moved"))
        assert (one.poll(), other.poll()) == (None, None)
        one.terminate()
        assert one.wait(60) == -signal.SIGTERM
    assert topic.ids() == list(range(60))


def test_upkeep_bounds_files_and_snapshots(topic, encode):
    topic.send(items(encode, 0, 33))
    assert topic.ingest(commit_size=1, expire="0ms").commits == 33
    assert topic.ids() == list(range(33))
    assert len(topic.table.snapshots()) == 2
    assert len(list(topic.warehouse.rglob("*.parquet"))) == 2


def bad_messages(topic, encode):
    """Each with a part of its reason."""
    stranger = topic.writer(record("Click", url="string"), "clicks")
    return [
        (b"{secret}", "framing"),
        (b"", "framing"),
        (b"\0\0\0\1\0secret", "256"),
        (encode(item(90, title="secret"))[:-3], '"emb" is cut short'),
        (encode(item(91, title="secret")) + b"\0", "bytes follow"),
        (encode(item(92, title="secret", emb=[1.0])), "has 1 value, but shop.items expects 3"),
        (encode(item(93, title="secret", emb=[1, 2, float("nan")])), "NaN"),
        (stranger({"url": "secret"}), "none of its fields"),
        (topic.writer("string", "texts")("secret"), "no record"),
        (None, "tombstone"),
    ]


def test_a_bad_message_stops_it_after_those_before(topic, encode, cli):
    topic.send([*items(encode, 0, 3), encode(item(3, emb=[1.0])), *items(encode, 4, 6)], 2)
    for _ in range(2):
        failure = cli(*topic.arguments("--vector", "emb", "--until-end"), status=1).stderr
        assert f'topic {topic.name}, partition 2, offset 3: "emb" has 1 value' in failure
        assert topic.ids() == [0, 1, 2]
    assert topic.ingest(dead_letters="shop.dead").dead_letters == 1
    assert topic.ids() == [0, 1, 2, 4, 5]


def test_dead_letters_are_kept_once_and_never_logged(topic, encode, cli):
    topic.send(items(encode, 0, 10))
    before = topic.ingest(vectors="emb").snapshot_id
    bad = bad_messages(topic, encode)
    for number, (message, _) in enumerate(bad, 10):
        topic.send([message, encode(item(number))], key=b"k")
    done = cli(*topic.arguments("--dead-letters", "shop.dead", "--until-end", "--log-level=debug"))
    assert "secret" not in done.stderr + done.stdout
    topic.table.rollback_to_snapshot(before)
    topic.ingest(dead_letters="shop.dead")
    assert topic.ids() == list(range(10 + len(bad)))
    letters = topic.rows("shop.dead", by="offset")
    for index, (letter, (message, reason)) in enumerate(zip(letters, bad, strict=True)):
        assert (letter["offset"], letter["key"], letter["value"]) == (10 + 2 * index, b"k", message)
        assert reason in letter["reason"]
        assert "secret" not in letter["reason"]


def test_metrics_tell_lag_rows_and_dead_letters(topic, encode, cli):
    topic.send([*items(encode, 0, 3), b"bad"])
    with topic.ingesting(cli, "--metrics", "127.0.0.1:0", "--dead-letters", "shop.dead") as process:
        url = eventually(lambda: process.log("started"))[0]["url"]
        expected = {
            'vecberg_ingest_rows_total{table="shop.items",change="added"} 3',
            'vecberg_ingest_dead_letters_total{table="shop.items"} 1',
            f'vecberg_ingest_lag{{table="shop.items",topic="{topic.name}",partition="0"}} 0',
        }
        eventually(lambda: expected <= set(urlopen(f"{url}/metrics").read().decode().splitlines()))
        for path in ["/v1/tables", "/subjects"]:
            with pytest.raises(HTTPError, match="404"):
                urlopen(url + path)


def test_a_value_that_the_column_cannot_hold_is_not_quoted(topic, encode):
    topic.send(items(encode, 0, 1))
    with pytest.raises(vecberg.InvalidInputError, match='offset 0: column "title" has a') as raised:
        topic.ingest(types={"title": "date"})
    assert "item 0" not in str(raised.value)


class OtherRegistry(BaseHTTPRequestHandler):
    """Knows one schema by its id, and nothing of consumers. It is down until it is told."""

    def do_GET(self):
        status = 404 if self.server.is_up else 503
        status = 200 if status == 404 and self.path.startswith("/schemas/ids/1") else status
        body = json.dumps({"schema": json.dumps(ITEM)} if status == 200 else {}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_a_registry_that_is_down_is_waited_for(topic, encode, cli):
    topic.send(items(encode, 0, 3))
    with HTTPServer(("127.0.0.1", 0), OtherRegistry) as server:
        server.is_up = False
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        options = ["--registry", f"http://127.0.0.1:{server.server_port}", "--until-end"]
        with topic.ingesting(cli, *options, "--dead-letters", "shop.dead") as process:
            eventually(lambda: process.log("ingest_waiting"))
            server.is_up = True
            assert process.wait(60) == 0, process.text()
        server.shutdown()
    assert (topic.ids(), topic.rows("shop.dead")) == ([0, 1, 2], [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kafka": {"isolation.level": "read_uncommitted"}}, "must stay"),
        ({"kafka": {"no.such.setting": "1"}}, "no.such.setting"),
        ({"brokers": None}, "name the Kafka brokers"),
        ({"topics": ["a", "a"]}, "named twice"),
        ({"start": "soon"}, "not earliest, latest or a time"),
        ({"commit_interval": "often"}, "commit interval"),
        ({"commit_size": 2**31}, "over the limit"),
        ({"mode": "upsert"}, "name the key"),
        ({"dead_letters": "shop.items"}, "table of their own"),
        ({"vectors": "embedding"}, "cannot create shop.items"),
    ],
)
def test_bad_options_leave_nothing(topic, encode, options, message):
    topic.send(items(encode, 0, 1))
    with pytest.raises(vecberg.InvalidInputError, match=message):
        topic.ingest(**options)
    assert topic.catalog.list_tables() == []
