"""Seeded random schemas, changes and values, put to Java Avro and to Vecberg."""

import json
import random
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
import servers
from avro_cases import Generator, decimal, definitions, record

import vecberg
from vecberg import CorruptDataError, InvalidInputError

CASES = 3000


def make_case(seed):
    generator = Generator(random.Random(seed))
    written = read = generator.record(3, [])
    writer = reader = vecberg.Schema(written)
    for _ in range(generator.rng.randint(1, 3)):
        changed = generator.change(read)
        try:
            reader, read = vecberg.Schema(changed), changed
        except InvalidInputError:  # such as a name that is now used before it is defined
            continue
    values = [generator.value(written, definitions(written)) for _ in range(3)]
    messages = [writer.encode_json(json.dumps(value)) for value in values]
    return SimpleNamespace(
        seed=seed, writer=writer, reader=reader, values=values, messages=messages
    )


def ask_java(made, folder):
    questions = [
        {
            "writer": c.writer.text,
            "reader": c.reader.text,
            "messages": [m.hex() for m in c.messages],
        }
        for c in made
    ]
    (folder / "in.json").write_text(json.dumps(questions))
    files = folder / "in.json", folder / "out.json"
    subprocess.run(servers.java_command("AvroOracle.java", [servers.AVRO], *files), check=True)
    for case, answer in zip(made, json.loads(files[1].read_text()), strict=True):
        case.java = answer
    return made


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return ask_java(list(map(make_case, range(CASES))), tmp_path_factory.mktemp("avro"))


def same(a, b):
    """A float has more than one spelling."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, float) and isinstance(b, float):
        single = np.float32(a)
        is_single = {a, b} & {float(single), float(str(single))}
        return a == b or (bool(is_single) and single == np.float32(b))
    return type(a) is type(b) and a == b


def test_canonical_forms_and_fingerprints_agree(cases):
    for case in cases:
        ours = case.reader.fingerprints()
        for member in ["canonical", "crc64", "md5", "sha256"]:
            assert getattr(ours, member) == case.java[member], case.seed


def test_verdicts_agree_but_for_logical_types(cases):
    kinds = set()
    for case in cases:
        found = {item.kind for item in case.reader.breaks(case.writer)}
        assert (found <= {"logical_type"}) == case.java["compatible"], case.seed
        kinds |= found
    assert kinds == {"type", "name", "size", "symbol", "default", "branch", "logical_type"}
    assert CASES / 4 < sum(case.java["compatible"] for case in cases) < CASES * 3 / 4


def test_java_reads_the_values_that_were_encoded(cases):
    for case in cases:
        assert same([json.loads(text)[0] for text in case.java["written"]], case.values), case.seed


def test_resolved_values_agree(cases):
    compared = 0
    for case in cases:
        kinds = {item.kind for item in case.reader.breaks(case.writer)}
        for message, expected in zip(case.messages, case.java["read"], strict=True):
            try:
                value = json.loads(case.reader.decode_json(message, case.writer))
            except InvalidInputError as refusal:
                is_renamed = " record " in str(refusal)
                # Java's decoder, unlike its checker, overlooks the names of records.
                assert expected is None or "logical_type" in kinds or is_renamed, case.seed
                assert kinds, case.seed
                continue
            if expected is None:
                # Within a union Java's decoder, unlike its checker, wants the same namespace.
                assert '"namespace": "z"' in case.reader.text, case.seed
                continue
            assert same(value, json.loads(expected)[0]), case.seed
            compared += 1
    assert compared > CASES


def test_the_differences_that_the_docs_list(tmp_path):
    aliased = record(b=("int", {"aliases": ["a"], "default": 0}), a=("int", {"default": 0}))
    before, after = ({"type": "enum", "name": f"{space}.E", "symbols": ["A"]} for space in "ab")
    rows = [
        (["null", before], [after, "null"], b"\2\0", (True, None), "A"),
        (decimal(9, 2), decimal(9, 4), b"\2\1", (True, "\1"), InvalidInputError),
        (record("A"), record("B"), b"", (False, {}), InvalidInputError),
        (record(a="int"), aliased, b"\2", (True, {"b": 1, "a": 0}), {"b": 0, "a": 1}),
        ('"string"', '"string"', b"\2\xff", (True, "\ufffd"), CorruptDataError),
        ('"int"', '"int"', b"\2\2", (True, 1), CorruptDataError),
    ]
    made = [
        SimpleNamespace(writer=vecberg.Schema(w), reader=vecberg.Schema(r), messages=[data])
        for w, r, data, *_ in rows
    ]
    for case, (*_, data, theirs, ours) in zip(ask_java(made, tmp_path), rows, strict=True):
        [read] = case.java["read"]
        assert (case.java["compatible"], read and json.loads(read)[0]) == theirs
        if isinstance(ours, type):
            with pytest.raises(ours):
                case.reader.decode(data, case.writer)
        else:
            assert case.reader.decode(data, case.writer) == ours
