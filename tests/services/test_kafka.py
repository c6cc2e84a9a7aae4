"""Ingest from Apache Kafka, with Confluent's producer and serializer."""

import datetime
import json
import random
import threading
import time

import kafka
import manual
import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from events import ITEM_FIELDS, Topic, eventually, item, optional, record

import vecberg

ITEM = record(**ITEM_FIELDS)
KILLS = 20


@pytest.fixture(scope="module")
def cluster():
    with kafka.kafka("-XX:TieredStopAtLevel=1") as server:
        yield server


@pytest.fixture
def topic(cluster, warehouse):
    with Topic(cluster.brokers, warehouse, **{"enable.idempotence": True}) as made:
        cluster.create_topic(made.name, 3)
        yield made


def send_items(topic, numbers, partition=0):
    encode = topic.writer(ITEM)
    topic.send([encode(item(number)) for number in numbers], partition)


def test_every_event_is_there_once_after_kills_and_a_schema_change(topic, cli, serve):
    url = serve().url
    client = SchemaRegistryClient({"url": url})
    context = SerializationContext(topic.name, MessageField.VALUE)
    priced = record(**ITEM_FIELDS, price=optional("double"))
    serializers = [AvroSerializer(client, json.dumps(schema)) for schema in (ITEM, priced)]
    changed, stopped = threading.Event(), threading.Event()
    sent, bad = [], []

    def produce():
        while not stopped.wait(0.01):
            for _ in range(10):
                number, version = len(sent), changed.is_set()
                sent.append(item(number, price=number / 2 if version else None))
                value = serializers[version](sent[-1], context)
                topic.producer.produce(topic.name, value, partition=number % 3)
            if len(sent) % 200 == 0:
                bad.append(b"bad %d" % len(sent))
                topic.producer.produce(topic.name, bad[-1])

    options = ["--registry", url, "--vector", "emb", "--index", "l2", "--dead-letters", "shop.dead"]
    chance = random.Random(9)
    producing = threading.Thread(target=produce)
    producing.start()
    try:
        for kill in range(KILLS):
            if kill == KILLS // 2:
                changed.set()
            with topic.ingesting(cli, *options) as process:
                awaited = chance.choice(["ingest_started", "ingest_commit", "ingest_commit"])
                eventually(lambda p=process, event=awaited: p.log(event) or p.poll() is not None)
                time.sleep(chance.uniform(0, 0.25))
                assert process.poll() is None, process.text()
    finally:
        stopped.set()
        producing.join()
    topic.send([])
    assert len(topic.table.snapshots()) > KILLS // 2
    cli(*topic.arguments(*options, "--until-end"))
    assert topic.rows() == sent
    assert {row["price"] is None for row in sent} == {True, False}
    assert [row["value"] for row in topic.rows("shop.dead", by="value")] == sorted(bad)


def test_only_committed_messages_are_read(cluster, warehouse):
    topic = Topic(cluster.brokers, warehouse, **{"transactional.id": "items"})
    cluster.create_topic(topic.name, 1)
    producer = topic.producer
    producer.init_transactions(120)
    for number, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2):
        producer.begin_transaction()
        send_items(topic, [number])
        end(120)
    producer.begin_transaction()
    send_items(topic, [4])
    eventually(lambda: topic.ingest() and 2 in topic.ids())
    assert topic.ids() == [0, 2]
    producer.commit_transaction(120)
    eventually(lambda: topic.ingest().messages)
    assert topic.ids() == [0, 2, 4]

    # The offsets pass the last marker too, so deleting all that was read loses nothing.
    deleted = cluster.admin.delete_records([TopicPartition(topic.name, 0, -1)])
    assert [future.result(120).low_watermark for future in deleted.values()] == [10]
    assert topic.ingest().messages == 0


def test_a_new_partition_starts_at_its_earliest(cluster, topic, cli):
    send_items(topic, [0])
    with topic.ingesting(cli, "--start", "latest") as process:
        eventually(lambda: process.log("ingest_started"))
        cluster.admin.create_partitions([NewPartitions(topic.name, 4)])[topic.name].result(120)
        eventually(
            lambda: 3 in topic.producer.list_topics(topic.name, 60).topics[topic.name].partitions
        )
        send_items(topic, [1, 2], partition=3)
        eventually(lambda: 2 in topic.ids())
    assert topic.ids() == [1, 2]


def test_it_starts_at_a_time(topic):
    encode = topic.writer(ITEM)
    start = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    for number, (partition, lead_ms) in enumerate([(0, -1), (0, 0), (0, 1), (1, -1)]):
        timestamp = int(start.timestamp()) * 1000 + lead_ms
        topic.producer.produce(
            topic.name, encode(item(number)), partition=partition, timestamp=timestamp
        )
    topic.send([])
    topic.ingest(start=start)
    assert topic.ids() == [1, 2]


def test_deleted_events_and_unknown_topics_are_errors(cluster, topic):
    send_items(topic, [0])
    topic.ingest()
    send_items(topic, [1, 2, 3])
    for future in cluster.admin.delete_records([TopicPartition(topic.name, 0, 3)]).values():
        future.result(120)
    with pytest.raises(vecberg.ValidationException, match="offset 1 next, but the log runs from 3"):
        topic.ingest()
    with pytest.raises(vecberg.NotFoundError, match="cannot read the topic nothing"):
        topic.ingest(topics="nothing")


def test_a_topic_that_was_made_anew_is_noticed(cluster, topic):
    send_items(topic, [0, 1])
    topic.ingest()
    cluster.admin.delete_topics([topic.name])[topic.name].result(120)
    eventually(lambda: topic.name not in cluster.admin.list_topics(timeout=60).topics)
    cluster.create_topic(topic.name, 3)
    topic.producer = Producer({"bootstrap.servers": cluster.brokers})
    send_items(topic, [2, 3, 4])
    with pytest.raises(vecberg.ValidationException, match="not the one that the table has read"):
        topic.ingest()
    topic.ingest(recover="earliest")
    assert topic.ingest().messages == 0
    assert topic.ids() == [0, 1, 2, 3, 4]


def test_tls_and_sasl_are_used_and_checked(cluster, topic, cli, tmp_path):
    send_items(topic, [0])
    settings = tmp_path / "kafka.properties"
    settings.write_text(
        f"# Kafka\nsasl.mechanism = PLAIN\n"
        f"sasl.username={cluster.USER}\nsasl.password={cluster.PASSWORD}\n"
    )
    topic.brokers = cluster.sasl_brokers
    arguments = topic.arguments("--kafka-file", settings, "--until-end")
    assert "needs security.protocol" in cli(*arguments, status=1).stderr
    arguments += ["-X", "security.protocol=SASL_SSL"]
    assert "certificate verify failed" in cli(*arguments, status=1).stderr
    arguments += ["-X", f"ssl.ca.location={cluster.certificate}"]
    refused = cli(*arguments, "-X", "sasl.password=wr0ng-word", status=1).stderr
    assert "Authentication failed" in refused
    assert "wr0ng-word" not in refused
    assert cli.json(*arguments)["added_rows"] == 1


@pytest.mark.parametrize("page", manual.pages_needing("kafka"))
def test_the_manual(page, cli, topic):
    send_items(topic, range(50))
    stand_ins = {
        "localhost:9092": topic.brokers,
        "--topic items": f"--topic {topic.name}",
        'topics="items"': f'topics="{topic.name}"',
    }
    manual.run(page, cli, services=["kafka"], stand_ins=stand_ins)
    assert topic.ids() == list(range(50))
