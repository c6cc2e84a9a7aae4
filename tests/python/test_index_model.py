"""Random histories, with another engine's commits among them, checked against brute force."""

import random

import numpy as np
import pytest
from embeddings import clustered, for_pyiceberg, puffins, rows_of
from support import distances

DIMENSION = 8


class World:
    """A table, and what each of its snapshots should hold: a vector for each id."""

    def __init__(self, seed, catalog, their_catalog, warehouse):
        self.random = random.Random(seed)
        self.fresh = iter(clustered(50_000, DIMENSION, seed))
        self.catalog, self.their_catalog, self.warehouse = catalog, their_catalog, warehouse
        self.live = {}
        self.next_id = 0
        self.table = catalog.create_table("a.b", rows=self.new_rows(), vectors="emb", key="id")
        self.table.create_index()
        self.past = {}
        self.record()

    def embed(self, ids):
        self.live = self.live | {row_id: next(self.fresh) for row_id in ids}
        return rows_of(np.array([self.live[row_id] for row_id in ids])).set_column(0, "id", [ids])

    def new_rows(self):
        first, self.next_id = self.next_id, self.next_id + self.random.choice([1, 20, 300])
        return self.embed(list(range(first, self.next_id)))

    def some_range(self):
        first = self.random.randrange(self.next_id)
        end = first + self.random.choice([1, 30, 200])
        self.live = {key: value for key, value in self.live.items() if not first <= key < end}
        return f"id >= {first} AND id < {end}"

    def theirs(self):
        return self.their_catalog.load_table("a.b")

    def append(self):
        self.table.append(self.new_rows())

    def upsert(self):
        self.table.upsert(self.embed(self.random.sample(range(self.next_id), min(5, self.next_id))))

    def delete(self):
        self.table.delete(self.some_range())

    def their_append(self):
        table = self.theirs()
        table.append(for_pyiceberg(table, self.new_rows()))

    def their_delete(self):
        """It may take two snapshots, of which the first is half done."""
        table = self.theirs()
        table.delete(self.some_range())
        for snapshot in table.snapshots():
            if snapshot != table.current_snapshot():
                self.past.setdefault(snapshot.snapshot_id, None)

    def their_expiry(self):
        table = self.theirs()
        old = [s.snapshot_id for s in table.snapshots() if s != table.current_snapshot()]
        table.maintenance.expire_snapshots().by_ids(old[: self.random.randrange(9)]).commit()

    def optimize(self):
        self.table.optimize(purge_deleted=self.random.random() < 0.2)
        assert self.table.search(np.ones(DIMENSION)).reasons == []

    def index_again(self):
        self.table.create_index()

    def go_back(self):
        snapshot_id = self.some_snapshot_id()
        self.table.set_current_snapshot(snapshot_id)
        self.live = self.past[snapshot_id]

    def clean_up(self):
        self.table.expire_snapshots(older_than="0s", retain_last=self.random.randrange(1, 6))
        self.table.orphans(older_than="0s", delete=True, force=True)

    def lose_a_puffin(self):
        for path in self.random.sample(puffins(self.warehouse), 1):
            path.unlink()

    def some_snapshot_id(self):
        retained = (snapshot.snapshot_id for snapshot in self.table.snapshots())
        return self.random.choice([known for known in retained if self.past[known] is not None])

    def record(self):
        for snapshot in self.table.refresh().snapshots():
            self.past.setdefault(snapshot.snapshot_id, self.live)

    def check(self, table, snapshot_id):
        """Asking for more than there is must give every row once, with its own vector."""
        expected = self.past[snapshot_id]
        query = next(self.fresh)
        everything = table.search(query, k=len(expected) + 5, snapshot_id=snapshot_id)
        assert sorted(everything.to_numpy("id")) == sorted(expected)
        for hits in (everything, table.search(query, snapshot_id=snapshot_id)):
            ids = hits.to_numpy("id").tolist()
            assert len(set(ids)) == len(ids) >= min(10, len(expected))
            vectors = np.array([expected[row_id] for row_id in ids]).reshape(-1, DIMENSION)
            np.testing.assert_allclose(
                hits.to_numpy("_distance"), distances(vectors, query), rtol=1e-4
            )
        return everything.mode


STEPS = {
    World.append: 6,
    World.upsert: 3,
    World.delete: 3,
    World.their_append: 3,
    World.their_delete: 2,
    World.their_expiry: 2,
    World.optimize: 2,
    World.go_back: 1,
    World.clean_up: 2,
    World.index_again: 0.5,
    World.lose_a_puffin: 1,
}


@pytest.mark.filterwarnings("ignore:Delete operation did not match")
@pytest.mark.parametrize("seed", range(4))
def test_no_search_gives_a_dead_doubled_or_future_row(seed, catalog, pyiceberg_catalog, warehouse):
    world = World(seed, catalog, pyiceberg_catalog, warehouse)
    modes = set()
    for step in world.random.choices(list(STEPS), list(STEPS.values()), k=50):
        step(world)
        world.record()
        past = world.some_snapshot_id()
        for table in (world.table, catalog.load_table("a.b")):
            modes.add(world.check(table, table.current_snapshot().snapshot_id))
            modes.add(world.check(table, past))
    assert {"index", "mixed"} <= modes
