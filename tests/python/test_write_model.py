"""Random writes by several handles, interleaved, against a model that keeps whole states."""

import random
from dataclasses import dataclass, field

import pyarrow as pa
import pytest

from vecberg import ValidationException

NAME = "lake.model"
KEYS = range(16)
SCHEMA = pa.schema([pa.field("k", pa.int32(), nullable=False), ("v", pa.int64())])


def as_rows(values):
    return pa.table({"k": list(values), "v": list(values.values())}, SCHEMA)


@dataclass
class Step:
    kind: str
    keys: range | list  # those whose rows it removes
    values: dict  # the rows that it adds
    bases: dict = field(default_factory=dict)  # a key's version, as of the step

    def run(self, target):
        span = f"k BETWEEN {min(self.keys, default=0)} AND {max(self.keys, default=0)}"
        if self.kind == "delete":
            return target.delete(span)
        if self.kind == "update":
            return target.update(span, set="v = v + 1")
        if self.kind == "overwrite":
            return target.overwrite(as_rows(self.values), span)
        return getattr(target, self.kind)(as_rows(self.values))

    def apply(self, state):
        if self.kind == "update":
            return {k: v + (k in self.keys) for k, v in state.items()}
        return {k: v for k, v in state.items() if k not in self.keys} | self.values


@dataclass
class Handle:
    table: object
    version: int = 0
    bases: dict = field(default_factory=dict)
    transaction: object = None
    began_at: int = 0
    steps: list = field(default_factory=list)


class Model:
    """`states[i]` is the table after commit i, which `authors[i]` made."""

    def __init__(self, catalog, seed):
        self.random = random.Random(seed)
        self.states, self.authors = [{}], [None]
        self.fresh = iter(range(1000, 10**9, 1000))
        self.handles = [Handle(catalog.load_table(NAME)) for _ in range(3)]
        self.conflicts = 0

    @property
    def head(self):
        return len(self.states) - 1

    def span(self):
        first = self.random.choice(KEYS)
        return range(first, min(first + self.random.randint(1, 6), len(KEYS)))

    def new_step(self, handle, version):
        kind = self.random.choice(["append", "delete", "update", "upsert", "upsert", "overwrite"])
        span = self.span()
        some = self.random.sample(span, self.random.randint(1, len(span)))
        values = {k: next(self.fresh) for k in some}
        if kind == "append":
            return Step(kind, [], {next(self.fresh): 0})
        if kind == "upsert":
            return Step(kind, some, values, {k: handle.bases[k] for k in some if k in handle.bases})
        if kind == "overwrite":
            return Step(kind, span, values, {k: handle.bases.get(k, version) for k in span})
        return Step(kind, span, {})

    def changed_by_others(self, handle, key, base):
        start = base
        for i in range(base + 1, self.head + 2):
            if i > self.head or self.authors[i] is handle:
                if self.states[start].get(key) != self.states[i - 1].get(key):
                    return True
                start = i
        return False

    def commit(self, handle, steps, call):
        bases = [(key, base) for step in steps for key, base in step.bases.items()]
        changed = [(key, base) for key, base in bases if self.changed_by_others(handle, key, base)]
        try:
            committed = call().snapshot_id
        except ValidationException:
            assert changed
            self.conflicts += 1
        else:
            # Others' changes may pass only if the row is again as it was read.
            assert all(self.states[b].get(key) == self.states[-1].get(key) for key, b in changed)
            state = self.states[-1]
            for step in steps:
                state = step.apply(state)
            assert committed or state == self.states[-1]
            if committed:
                self.states.append(state)
                self.authors.append(handle)
        handle.version = self.head

    def write(self, handle):
        step = self.new_step(handle, handle.version)
        self.commit(handle, [step], lambda: step.run(handle.table))

    def stage(self, handle):
        if not handle.transaction:
            handle.transaction = handle.table.transaction()
            handle.began_at, handle.steps = handle.version, []
        handle.steps.append(self.new_step(handle, handle.began_at))
        handle.steps[-1].run(handle.transaction)

    def finish(self, handle):
        if handle.transaction:
            self.commit(handle, handle.steps, handle.transaction.commit_transaction)
            handle.transaction = None

    def scan(self, handle):
        span = self.span()
        found = handle.table.scan(row_filter=f"k >= {span.start} AND k < {span.stop}").to_pylist()
        expected = [(k, v) for k, v in self.states[handle.version].items() if k in span]
        assert sorted((row["k"], row["v"]) for row in found) == sorted(expected)
        handle.bases |= dict.fromkeys(span, handle.version)

    def refresh(self, handle):
        handle.table.refresh()
        handle.version = self.head

    def compact(self, handle):
        handle.table.optimize()
        handle.version = self.head

    def act(self):
        actions = [self.write, self.stage, self.finish, self.scan, self.refresh, self.compact]
        (action,) = self.random.choices(actions, [6, 6, 3, 8, 2, 1])
        action(self.random.choice(self.handles))


LAYOUTS = [{"format-version": 1}, {}, {"format-version": 3}, {"write.merge.mode": "copy-on-write"}]


@pytest.mark.parametrize("seed", range(8))
def test_random_interleavings_agree_with_the_model(catalog, pyiceberg_catalog, seed):
    layout = {"properties": LAYOUTS[seed % 4], "partition_by": ["bucket(2, k)"] * (seed // 4 % 2)}
    observer = catalog.create_table(NAME, SCHEMA, key="k", **layout)
    model = Model(catalog, seed)

    def pairs(table):
        return sorted((row["k"], row["v"]) for row in table.scan().to_arrow().to_pylist())

    for _ in range(200):
        model.act()
        assert pairs(observer.refresh()) == sorted(model.states[-1].items())
    for handle in model.handles:
        model.finish(handle)
    assert model.conflicts
    assert model.head > 20
    assert pairs(pyiceberg_catalog.load_table(NAME)) == sorted(model.states[-1].items())
    assert observer.refresh().orphans() == []
