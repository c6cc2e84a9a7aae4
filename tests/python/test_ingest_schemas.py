"""The table follows the events' schema, and the registry guards what it could not follow."""

import datetime
import decimal
import runpy
import uuid
from pathlib import Path

import pytest
from events import optional, record

import vecberg


def array(items):
    return {"type": "array", "items": items}


def test_columns_are_added_widened_and_made_optional(topic, pyiceberg_catalog):
    old = topic.writer(record(id="int", gone="string", part=record("Part", a="float")))
    topic.send([old({"id": 1, "gone": "x", "part": {"a": 0.5}})])
    topic.ingest()
    part = record("Part", a="double", b=optional("string"))
    new = topic.writer(record(id="long", part=part, price=optional("double")))
    topic.send(
        [
            new({"id": 2**40, "part": {"a": 0.1, "b": "y"}, "price": 2.5}),
            old({"id": 2, "gone": "z", "part": {"a": 1.0}}),
        ]
    )
    topic.ingest()
    assert topic.rows() == [
        {"id": 1, "gone": "x", "part": {"a": 0.5, "b": None}, "price": None},
        {"id": 2, "gone": "z", "part": {"a": 1.0, "b": None}, "price": None},
        {"id": 2**40, "gone": None, "part": {"a": 0.1, "b": "y"}, "price": 2.5},
    ]
    assert pyiceberg_catalog.load_table("shop.items").scan().to_arrow().num_rows == 3


@pytest.mark.parametrize("order", ["old new old", "new old new"])
def test_an_alias_renames_a_column_that_old_events_still_fill(topic, order):
    def version(name, **attributes):
        field = {name: {"of": "string", **attributes}}
        encode = topic.writer(record(id="long", **field, tags=array(record("Tag", **field))))
        return lambda number: encode({"id": number, name: "a", "tags": [{name: "b"}]})

    versions = {"old": version("title"), "new": version("label", aliases=["title"])}
    for number, name in enumerate(order.split()):
        topic.send([versions[name](number)])
        topic.ingest()
    assert topic.rows() == [{"id": n, "label": "a", "tags": [{"label": "b"}]} for n in range(3)]


def test_an_old_event_is_not_guessed_at_once_its_name_is_used_again(topic):
    topic.registry.configure(level="none")
    first = topic.writer(record(id="long", price="long"))
    cost = {"of": "long", "aliases": ["price"]}
    second = topic.writer(record(id="long", cost=cost))
    third = topic.writer(record(id="long", cost="long", price="long"))
    events = [second({"id": 1, "cost": 1}), third({"id": 2, "cost": 2, "price": 3})]
    for event in [first({"id": 0, "price": 0}), *events]:
        topic.send([event])
        topic.ingest()
    topic.send([first({"id": 3, "price": 4})])
    with pytest.raises(vecberg.InvalidInputError, match="which once had it"):
        topic.ingest()
    assert [(row["cost"], row["price"]) for row in topic.rows()] == [(0, None), (1, None), (2, 3)]


def test_members_of_a_union_keep_their_types_when_it_is_reordered(topic):
    old = topic.writer(record(id="long", v=["long", "string"]))
    new = topic.writer(record(id="long", v=["boolean", "string", "long"]))
    topic.send([old({"id": 0, "v": 5})] + [new({"id": 1, "v": v}) for v in ("7", 8, True)])
    topic.ingest()
    found = [tuple(row["v"].values()) for row in topic.rows()]
    assert found == [(5, None, None), (None, "7", None), (8, None, None), (None, None, True)]


def test_every_type_arrives_and_is_guarded(topic):
    def logical(of, name, **more):
        return {"type": of, "logicalType": name, **more}

    fields = {
        "id": ("long", 1),
        "amount": (logical("bytes", "decimal", precision=9, scale=2), decimal.Decimal("123.45")),
        "at": (
            logical("long", "timestamp-millis"),
            datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC),
        ),
        "day": (logical("int", "date"), datetime.date(2026, 1, 2)),
        "guid": (logical("string", "uuid"), uuid.UUID(int=7)),
        "size": ({"type": "enum", "name": "Size", "symbols": ["S", "M"]}, "M"),
        "code": ({"type": "fixed", "name": "Code", "size": 2}, b"ab"),
        "again": ("Code", b"cd"),
        "grid": (array(array(["null", "int"])), [[1, None]]),
        "either": (["null", "int", "long"], None),
        "counts": ({"type": "map", "values": "int"}, {"a": 1}),
    }
    schema = record(**{name: of for name, (of, _) in fields.items()})
    value = {name: value for name, (_, value) in fields.items()}
    topic.send([topic.writer(schema)(value)])
    topic.ingest()
    assert topic.rows() == [value | {"counts": [("a", 1)]}]
    assert list(topic.registry.consumers(topic.subject)) == ["table:shop.items"]


def test_the_gate_refuses_only_what_the_table_could_not_take(topic):
    size = {"type": "enum", "name": "Size", "symbols": ["S"]}
    fields = {"id": "long", "count": "int", "size": size}
    first = topic.writer(record(**fields, note="string"))
    second = topic.writer(record(**fields))
    topic.send(
        [encode({"id": 1, "count": 1, "size": "S", "note": ""}) for encode in (first, second)]
    )
    topic.ingest(key="id")

    def breaks(**changes):
        proposed = {name: of for name, of in (fields | changes).items() if of}
        return topic.registry.check(topic.subject, record(**proposed)).broken_consumers

    for harmless in [
        {"count": "long"},
        {"count": None},
        {"count": optional("int")},
        {"size": size | {"symbols": ["S", "M"]}},
        {"note": optional("string")},
    ]:
        assert breaks(**harmless) == [], harmless
    for harmful in [{"count": "double"}, {"id": None}, {"note": optional("long")}]:
        assert breaks(**harmful) == ["table:shop.items"], harmful
    with pytest.raises(vecberg.ValidationException, match=r"table:shop\.items"):
        topic.registry.register(topic.subject, record(**fields, note=optional("long")))


BIG_DECIMAL = {"type": "bytes", "logicalType": "big-decimal"}
WIDE_DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 39}


@pytest.mark.parametrize(
    ("fields", "values", "fits"),
    [
        ({"next": optional("Item")}, {}, False),
        ({"sum": optional(BIG_DECIMAL)}, {}, False),
        ({"parts": optional(array(record("Part", sum=WIDE_DECIMAL)))}, {}, False),
        ({"cost": "long", "Cost": optional("long")}, {"cost": 1}, False),
        ({"Cost": array("long")}, {"Cost": [1]}, False),
        ({"cost": "null"}, {"cost": None}, True),
        ({"Cost": "long"}, {"Cost": 1}, True),
        ({"sum": {"of": array("long"), "aliases": ["cost"]}}, {"sum": [1]}, False),
        ({"sum": {"of": "long", "aliases": ["cost"]}}, {"sum": 1}, True),
        ({"amount": array("long")}, {"amount": [1]}, False),
        ({"amount": "long"}, {"amount": 1}, True),
        ({"price": "long"}, {"price": 1}, False),
        ({"nothing": "null"}, {"nothing": None}, False),
        ({"empty": record("Empty")}, {"empty": {}}, False),
        ({"nothings": array("null")}, {"nothings": [None]}, False),
    ],
)
def test_the_gate_and_the_table_agree(topic, fields, values, fits):
    """The column `cost` was once `amount`, and before that `price`, which is now another column."""
    topic.registry.configure(level="none")
    cost = {"of": "long", "aliases": ["amount", "price"]}
    topic.send(
        [topic.writer(record(id="long", cost=cost, price="long"))({"id": 0, "cost": 0, "price": 0})]
    )
    topic.ingest()
    proposed = record(id="long", **fields)
    passes = not topic.registry.check(topic.subject, proposed).broken_consumers
    topic.send([topic.writer(proposed, "unguarded")({"id": 1} | values)])
    is_stored = topic.ingest(dead_letters="shop.dead").dead_letters == 0
    assert (passes, is_stored) == (fits, fits)
    assert topic.ids() == [0, 1][: 1 + fits]


def test_a_schema_that_does_not_fit_changes_nothing(topic):
    topic.registry.configure(level="none")
    first = topic.writer(record(id="long", v="long"))
    second = topic.writer(record(id="long", v=array("long"), extra="long"))
    topic.send([first({"id": 1, "v": 1}), second({"id": 2, "v": [], "extra": 1})])
    with pytest.raises(vecberg.InvalidInputError, match="offset 1: its schema Item does not fit"):
        topic.ingest()
    assert topic.rows() == [{"id": 1, "v": 1}]


def test_the_example_tells_its_story(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/ingest.py"), run_name="__main__")
    before, _, after = capsys.readouterr().out.partition("Accepted version 2")
    assert "'title': 'coffee mug'" in before
    assert "Rejected" in before
    assert "'name': 'coffee cup', 'price': 7.5" in after
    assert "mug" not in after
