"""Expiry, orphans and purging delete all that nothing reaches, and nothing else."""

import os
import random
import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.table.statistics import StatisticsFile
from support import item_rows, table_files, vectors

import vecberg

ALL = {"older_than": "0s", "delete": True, "force": True}


def local(path):
    return Path(path.removeprefix("file://"))


def folder_of(table):
    return local(table.describe()["location"])


def ids(table, **at):
    return sorted(table.scan(**at).to_arrow()["id"].to_pylist())


def rows(*values):
    return pa.table({"id": pa.array(values, pa.int64())})


def plant(path, days_old):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_bytes(b"stray")
    os.utime(path, (time.time() - days_old * 86400,) * 2)
    return path


def reached_by(theirs):
    """What a table reaches, in PyIceberg's reading."""
    paths = [theirs.metadata_location]
    paths += [entry.metadata_file for entry in theirs.metadata.metadata_log]
    for snapshot in theirs.snapshots():
        paths.append(snapshot.manifest_list)
        for manifest in snapshot.manifests(theirs.io):
            paths.append(manifest.manifest_path)
            paths += [e.data_file.file_path for e in manifest.fetch_manifest_entry(theirs.io)]
    return set(map(local, paths))


@pytest.fixture
def table(catalog):
    return catalog.create_table("shop.numbers", rows=rows(0))


@pytest.fixture
def theirs(table, pyiceberg_catalog):
    return pyiceberg_catalog.load_table(table.name())


def replace_rows(table, theirs, *values):
    """Has PyIceberg replace all rows, in two snapshots, and returns the id of the second."""
    theirs.refresh().overwrite(rows(*values))
    return table.refresh().current_snapshot().snapshot_id


@pytest.mark.parametrize("seed", range(4))
def test_every_retained_snapshot_reads_whole_after_any_expiry(table, theirs, warehouse, seed):
    chance = random.Random(seed)
    contents = {}
    for step in range(1, 20):
        action = chance.choice(["append", "append", "replace", "tag", "branch", "back", "expire"])
        snapshots = [snapshot.snapshot_id for snapshot in table.snapshots()]
        heads = {ref.snapshot_id for ref in table.refs().values()}
        if action == "append":
            branches = [name for name, ref in table.refs().items() if ref.type == "branch"]
            table.append(rows(step), branch=chance.choice(branches))
        elif action == "replace":
            replace_rows(table, theirs, step)
        elif action == "tag":
            table.create_tag(f"t{step}", snapshot_id=chance.choice(snapshots))
        elif action == "branch":
            table.create_branch(f"b{step}", snapshot_id=chance.choice(snapshots))
        elif action == "back":
            table.set_current_snapshot(chance.choice(snapshots))
        else:
            doomed = [each for each in snapshots if each not in heads and chance.random() < 0.5]
            assert table.expire_snapshots(snapshot_ids=doomed).snapshot_ids == doomed
        for snapshot in table.snapshots():
            found = ids(table, snapshot_id=snapshot.snapshot_id)
            assert contents.setdefault(snapshot.snapshot_id, found) == found
    table.expire_snapshots(older_than="0s")
    heads = {ref.snapshot_id for ref in table.refs().values()}
    assert {snapshot.snapshot_id for snapshot in table.snapshots()} == heads
    assert all(ids(table, snapshot_id=head) == contents[head] for head in heads)
    assert table_files(warehouse) == reached_by(theirs.refresh())


def test_expiry_follows_the_table_the_call_and_each_branch(table):
    for value in range(1, 6):
        table.append(rows(value))
    line = [snapshot.snapshot_id for snapshot in table.snapshots()]

    def expiring(**options):
        return table.expire_snapshots(dry_run=True, **options).snapshot_ids

    assert expiring() == expiring(older_than=timedelta(days=1)) == expiring(snapshot_ids=[]) == []
    assert expiring(older_than=datetime.now(UTC) + timedelta(seconds=1)) == line[:5]
    table.set_properties(
        {"history.expire.max-snapshot-age-ms": 1, "history.expire.min-snapshots-to-keep": 2}
    )
    time.sleep(0.003)
    assert expiring() == line[:4]
    assert expiring(retain_last=3) == line[:3]
    table.create_branch("kept", snapshot_id=line[2], min_snapshots_to_keep=1)
    table.create_branch("young", snapshot_id=line[0], max_snapshot_age_ms=10**9)
    table.create_tag("brief", snapshot_id=line[3], max_ref_age_ms=1)
    expiry = table.expire_snapshots()
    assert (expiry.snapshot_ids, expiry.refs) == ([line[1], line[3]], ["brief"])
    with pytest.raises(vecberg.InvalidInputError, match='the branch "kept" is at it'):
        table.expire_snapshots(snapshot_ids=[line[2]])
    with pytest.raises(vecberg.InvalidInputError, match="not an age"):
        table.expire_snapshots(older_than="30")


def test_a_dry_run_names_what_the_real_one_deletes(table, theirs, catalog, warehouse):
    replace_rows(table, theirs, 1)
    before = table_files(warehouse)
    planned = table.expire_snapshots(older_than="0s", dry_run=True)
    assert table_files(warehouse) == before
    assert table.expire_snapshots(older_than="0s") == planned
    assert before - table_files(warehouse) == set(map(local, planned.files))

    plant(folder_of(table) / "data" / "stray.parquet", days_old=0)
    doomed = catalog.purge_table(table.name(), dry_run=True)
    assert set(map(local, doomed)) == table_files(warehouse)
    assert catalog.purge_table(table.name()) == doomed
    assert (table_files(warehouse), catalog.list_tables()) == (set(), [])


def test_a_young_idempotency_key_outlives_its_snapshot(table):
    table.append(rows(1), idempotency_key="day 1")
    table.append(rows(2))
    table.expire_snapshots(older_than="0s")
    table.append(rows(1), idempotency_key="day 1")
    assert ids(table) == [0, 1, 2]


def test_only_old_visible_orphans_are_deleted(table, warehouse):
    folder = folder_of(table)
    kept = table_files(warehouse) | {
        folder / "metadata" / "version-hint.text",
        folder / "data" / "_temporary" / "part.parquet",
        folder / "data" / ".part.parquet.crc",
        folder / "notes.txt",
    }
    for path in kept:
        plant(path, days_old=9)
    old = [plant(folder / name, 3.1) for name in ("data/_a=1/old.parquet", "metadata/old.avro")]
    young = plant(folder / "data" / "young.parquet", days_old=2.9)

    listed = {local(o.path): (o.too_young, o.deleted, o.bytes) for o in table.orphans()}
    assert listed == dict.fromkeys(old, (False, False, 5)) | {young: (True, False, 5)}
    assert table.orphans(delete=True, dry_run=True) == table.orphans()
    assert [local(o.path) for o in table.orphans(delete=True) if o.deleted] == old
    with pytest.raises(vecberg.InvalidInputError, match="use force"):
        table.orphans(older_than="71h", delete=True)
    assert table_files(warehouse) == kept | {young}
    table.orphans(**ALL)
    assert table_files(warehouse) == kept


@pytest.mark.parametrize("spelling", ["{}", "file:{}", "file://{}", "{}/../data", "link"])
def test_no_spelling_makes_a_live_file_an_orphan(table, theirs, tmp_path, spelling):
    data = folder_of(table) / "data"
    pq.write_table(rows(1), data / "imported.parquet")
    (tmp_path / "link").symlink_to(data)
    folder = tmp_path / "link" if spelling == "link" else spelling.format(data)
    theirs.add_files([f"{folder}/imported.parquet"])
    assert table.orphans(**ALL) == []
    assert ids(table) == [0, 1]


def test_statistics_stay_as_long_as_their_snapshot(table, theirs):
    path = plant(folder_of(table) / "metadata" / "sketches.stats", days_old=9)
    statistics = StatisticsFile(
        snapshot_id=table.current_snapshot().snapshot_id,
        statistics_path=str(path),
        file_size_in_bytes=5,
        file_footer_size_in_bytes=5,
        blob_metadata=[],
    )
    theirs.update_statistics().set_statistics(statistics).commit()
    table.append(rows(1))
    assert table.orphans(**ALL) == []
    table.expire_snapshots(older_than="0s")
    assert not path.exists()
    assert theirs.refresh().metadata.statistics == []


def test_files_imported_from_elsewhere_are_never_deleted(table, theirs, catalog, tmp_path):
    outside = [tmp_path / "expired.parquet", Path(f"{folder_of(table)}2") / "purged.parquet"]
    outside[1].parent.mkdir()
    for path in outside:
        pq.write_table(rows(1), path)
    theirs.add_files([str(outside[0])])
    replace_rows(table, theirs, 2)
    theirs.add_files([str(outside[1])])
    table.expire_snapshots(older_than="0s")
    catalog.purge_table(table.name())
    assert all(path.exists() for path in outside)


def test_nothing_is_deleted_when_gc_is_disabled(table, theirs, catalog, warehouse):
    replace_rows(table, theirs, 1)
    plant(folder_of(table) / "data" / "old.parquet", days_old=9)
    table.set_properties({"gc.enabled": False})
    before = table_files(warehouse)
    for clean in (
        lambda: table.expire_snapshots(older_than="0s"),
        lambda: table.orphans(**ALL),
        lambda: catalog.purge_table(table.name()),
    ):
        with pytest.raises(vecberg.InvalidInputError, match=r"gc\.enabled"):
            clean()
    assert len(table.orphans()) == 1
    assert table_files(warehouse) == before


@pytest.mark.parametrize("is_list", [True, False])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 100)])
def test_nothing_is_deleted_past_unreadable_metadata(table, theirs, warehouse, is_list, damage):
    replace_rows(table, theirs, 1)
    head = theirs.current_snapshot()
    damage(local(head.manifest_list if is_list else head.manifests(theirs.io)[0].manifest_path))
    before = table_files(warehouse)
    with pytest.raises(vecberg.VecbergError, match="cannot tell which files"):
        table.orphans(**ALL)
    with pytest.raises(vecberg.VecbergError, match="left as orphans"):
        table.expire_snapshots(older_than="0s")
    assert table_files(warehouse) >= before


def test_a_snapshot_whose_files_are_lost_can_expire(table, theirs):
    table.append(rows(1))
    local(theirs.current_snapshot().manifest_list).unlink()
    table.expire_snapshots(older_than="0s")
    assert (table.orphans(), ids(table)) == ([], [0, 1])


def test_a_renamed_table_is_safe_from_the_one_that_took_its_name(table, catalog, pyiceberg_catalog):
    pyiceberg_catalog.rename_table("shop.numbers", "shop.earlier")
    successor = catalog.create_table("shop.numbers", rows=rows(7))
    assert folder_of(successor) == folder_of(table)
    with pytest.raises(vecberg.InvalidInputError, match=r"shares its folders with shop\.earlier"):
        successor.orphans(**ALL)
    catalog.purge_table("shop.numbers")
    earlier = catalog.load_table("shop.earlier")
    assert (ids(earlier), earlier.orphans()) == ([0], [])


def test_the_files_of_a_dropped_predecessor_need_force(table, catalog, warehouse):
    left = {plant(path, days_old=9) for path in table_files(warehouse)}
    catalog.drop_table("shop.numbers")
    successor = catalog.create_table("shop.numbers", rows=rows(7))
    with pytest.raises(vecberg.InvalidInputError, match="of another table"):
        successor.orphans(delete=True)
    assert {local(o.path) for o in successor.orphans(delete=True, force=True)} == left
    assert ids(successor) == [7]


def assert_nothing_is_cleaned(table, catalog, warehouse, reason):
    before = {plant(path, days_old=9) for path in table_files(warehouse)}
    for clean in (lambda: table.orphans(delete=True), lambda: catalog.purge_table(table.name())):
        with pytest.raises(vecberg.InvalidInputError, match=reason):
            clean()
    assert table_files(warehouse) == before


@pytest.mark.parametrize("twins_catalog", ["default", "spark"])
def test_a_table_with_two_names_is_not_cleaned_up(table, catalog, warehouse, twins_catalog):
    other = vecberg.load_catalog(
        twins_catalog, uri=f"sqlite:///{warehouse}/catalog.db", warehouse=warehouse
    )
    twin = other.register_table("shop.twin", table.metadata_location.removeprefix("file://"))
    table.overwrite(rows(1), all=True)
    with pytest.raises(vecberg.InvalidInputError, match=r"also registered as shop\.twin"):
        table.expire_snapshots(older_than="0s")
    twin.append(rows(2))
    assert_nothing_is_cleaned(table, catalog, warehouse, r"also registered as shop\.twin")
    with pytest.raises(vecberg.InvalidInputError, match="also registered"):
        table.orphans(**ALL)
    assert (ids(table), ids(twin)) == ([1], [0, 2])

    other.drop_table("shop.twin")
    assert len(table.expire_snapshots(older_than="0s").snapshot_ids) == 1


@pytest.mark.parametrize(("ours", "others"), [(0, 1), (3, 2)])
def test_commits_through_another_catalog_are_not_orphans(
    table, catalog, warehouse, tmp_path, ours, others
):
    elsewhere = vecberg.load_catalog(warehouse=tmp_path / "elsewhere")
    twin = elsewhere.register_table(table.name(), table.metadata_location)
    for handle in [table] * ours + [twin] * others:
        handle.append(rows(1))
    assert_nothing_is_cleaned(table, catalog, warehouse, "that this catalog has not seen")
    assert ids(twin) == [0] + [1] * others
    table.orphans(**ALL)
    catalog.purge_table(table.name())
    assert table_files(warehouse) == set()


def test_a_table_from_another_warehouse_keeps_its_files_until_it_is_claimed(
    table, warehouse, tmp_path
):
    table.set_properties(
        {
            "write.metadata.delete-after-commit.enabled": True,
            "write.metadata.previous-versions-max": 1,
        }
    )
    before = table_files(warehouse)
    elsewhere = vecberg.load_catalog(warehouse=tmp_path / "elsewhere")
    borrowed = elsewhere.register_table("mine.numbers", table.metadata_location)
    borrowed.overwrite(rows(1), all=True)
    borrowed.append(rows(2))
    for clean in (
        lambda: borrowed.expire_snapshots(older_than="0s"),
        lambda: borrowed.orphans(**ALL),
        lambda: elsewhere.purge_table("mine.numbers"),
    ):
        with pytest.raises(
            vecberg.InvalidInputError, match="registered from outside the warehouse"
        ):
            clean()
    assert table_files(warehouse) > before

    borrowed.set_properties({"gc.enabled": True})
    assert len(borrowed.expire_snapshots(older_than="0s").snapshot_ids) == 2


def test_lost_races_and_old_versions_do_not_pass_for_another_catalog(table, warehouse):
    table.set_properties({"write.metadata.previous-versions-max": 3})
    for value in range(1, 7):
        winner = local(table.append(rows(value)) and table.metadata_location)
        shutil.copy(winner, winner.with_name(f"{winner.name[:6]}lost.metadata.json"))
    for path in table_files(warehouse):
        plant(path, days_old=9)
    assert sum(orphan.deleted for orphan in table.orphans(delete=True)) == 6 + 5


@pytest.mark.parametrize("age", ["max-snapshot-age-ms", "max-ref-age-ms"])
def test_a_negative_age_expires_nothing(table, theirs, age):
    table.create_tag("kept")
    table.append(rows(1))
    theirs.refresh().transaction().set_properties(
        {f"history.expire.{age}": "-1"}
    ).commit_transaction()
    with pytest.raises(vecberg.InvalidInputError, match="must not be negative"):
        table.expire_snapshots()


def test_index_files_go_when_no_snapshot_reaches_them(items, catalog, warehouse):
    def index_files():
        return {path for path in table_files(warehouse) if path.suffix == ".puffin"}

    items.create_index(metric="l2")
    replaced = index_files()
    items.create_index(metric="cosine")
    items.append(item_rows(500, 50))
    assert items.orphans(**ALL) == []
    pending = plant(next(iter(replaced)).with_name("_pending.puffin"), days_old=0)
    items.expire_snapshots(older_than="0s")
    assert replaced
    assert not replaced & index_files()
    assert [(local(o.path), o.too_young) for o in items.orphans()] == [(pending, True)]
    hits = catalog.load_table("shop.items").search(vectors(500)[7], k=1, fallback="error")
    assert hits.to_numpy("id")[0] == 7
    catalog.purge_table("shop.items")
    assert table_files(warehouse) == set()


def test_the_commands_clean_up(cli, table, theirs, warehouse):
    replace_rows(table, theirs, 1)
    old = plant(folder_of(table) / "data" / os.fsdecode(b"old\xff\x1b[2J.parquet"), days_old=9)
    *paths, summary = cli(
        "expire", table.name(), "--older-than=0s", "--dry-run"
    ).stdout.splitlines()
    assert summary.startswith("Would expire 2 snapshots and 0 refs")
    assert cli.json("expire", table.name(), "--older-than=0s")["files"] == paths
    assert "\x1b" not in cli("orphans", table.name()).stdout
    [orphan] = cli.json("orphans", table.name(), "--delete")
    assert orphan["deleted"]
    assert not old.exists()
    assert "Dropped shop.numbers with its" in cli("drop", table.name(), "--purge").stdout
    assert table_files(warehouse) == set()
    assert "no table" in cli("drop", table.name(), status=1).stderr
