"""Branches, tags, rollback, and tables that are known by their metadata file."""

import shutil
import time
from pathlib import Path

import pytest
from support import item_rows, table_files

import vecberg


def count(table, **at):
    return table.scan(**at).to_arrow().num_rows


def test_a_branch_diverges_until_it_is_published(items, pyiceberg_catalog):
    items.create_tag("launch", max_ref_age_ms=10**9).create_branch("trial", min_snapshots_to_keep=3)
    items.append(item_rows(500, 5), branch="trial")
    assert (count(items), count(items, ref="trial"), count(items, ref="launch")) == (500, 505, 500)
    theirs = pyiceberg_catalog.load_table("shop.items").refs()
    assert {name: ref.snapshot_id for name, ref in theirs.items()} == {
        name: ref.snapshot_id for name, ref in items.refs().items()
    }
    assert (theirs["launch"].max_ref_age_ms, theirs["trial"].min_snapshots_to_keep) == (10**9, 3)

    items.fast_forward_branch("main", "trial").remove_branch("trial").remove_tag("launch")
    assert count(items) == 505
    assert list(items.refs()) == ["main"]


def test_publishing_a_branch_never_discards_a_commit(items, catalog):
    items.create_branch("trial").append(item_rows(500, 5), branch="trial")
    catalog.load_table("shop.items").append(item_rows(600, 1))
    with pytest.raises(vecberg.ValidationException, match="main has commits"):
        items.fast_forward_branch("main", "trial")
    assert count(items.set_current_snapshot(ref_name="trial")) == 505


def test_a_tag_names_what_the_handle_has_seen(items, catalog):
    catalog.load_table("shop.items").append(item_rows(500, 5))
    assert count(items.create_tag("seen"), ref="seen") == 500


def test_a_moved_ref_keeps_its_limits(items):
    items.create_tag("latest", max_ref_age_ms=5000).append(item_rows(500, 5))
    ref = items.create_tag("latest", replace=True).refs()["latest"]
    assert (ref.snapshot_id, ref.max_ref_age_ms) == (items.current_snapshot().snapshot_id, 5000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: table.create_tag("launch"), "already a tag"),
        (lambda table: table.create_branch("launch", replace=True), "a tag, not a branch"),
        (lambda table: table.create_tag("main", replace=True), "a branch, not a tag"),
        (lambda table: table.create_tag(""), "1 to 255 bytes"),
        (lambda table: table.create_tag("t", snapshot_id=7), "no snapshot 7"),
        (lambda table: table.create_tag("t", max_ref_age_ms=0), "more than 0"),
        (lambda table: table.remove_branch("main"), "cannot be removed"),
        (lambda table: table.remove_branch("launch"), "a tag, not a branch"),
        (lambda table: table.remove_tag("other"), "no tag"),
        (lambda table: table.rollback_to_timestamp(1000), "history starts at"),
        (lambda table: table.set_current_snapshot(), "give a snapshot id"),
    ],
)
def test_a_wrong_change_of_refs_is_refused(items, call, message):
    location = items.create_tag("launch").metadata_location
    with pytest.raises(vecberg.VecbergError, match=message):
        call(items)
    assert items.refresh().metadata_location == location


def test_an_empty_table_has_nothing_to_name(catalog):
    with pytest.raises(vecberg.InvalidInputError, match="no snapshot yet"):
        catalog.create_table("shop.empty", item_rows(0, 1).schema).create_branch("trial")


def test_a_rollback_is_part_of_history_and_can_be_undone(items, pyiceberg_catalog):
    first = items.current_snapshot()
    time.sleep(0.002)
    items.append(item_rows(500, 5))
    second = items.current_snapshot()
    time.sleep(0.002)
    items.rollback_to_timestamp(first.committed_at)
    assert (count(items), count(items, as_of=second.timestamp_ms + 1)) == (500, 505)
    assert pyiceberg_catalog.load_table("shop.items").scan().count() == 500

    items.append(item_rows(600, 1))
    assert items.current_snapshot().parent_snapshot_id == first.snapshot_id
    with pytest.raises(vecberg.InvalidInputError, match="not among the retained ancestors"):
        items.rollback_to_snapshot(second.snapshot_id)
    assert count(items.set_current_snapshot(second.snapshot_id)) == 505


def test_a_time_in_a_gap_that_pyiceberg_has_left_is_refused(items, pyiceberg_catalog):
    items.create_tag("first")
    for first in (500, 510):
        time.sleep(0.002)
        items.append(item_rows(first, 5))
    oldest, middle, _ = items.snapshots()
    theirs = pyiceberg_catalog.load_table("shop.items")
    theirs.maintenance.expire_snapshots().by_id(middle.snapshot_id).commit()
    with pytest.raises(vecberg.NotFoundError, match="have expired"):
        count(items.refresh(), as_of=middle.timestamp_ms)
    assert count(items, as_of=oldest.timestamp_ms) == 500


def test_the_commands_manage_refs(cli, items):
    first = str(items.current_snapshot().snapshot_id)
    assert first in cli("tag", "shop.items", "launch", "--max-ref-age", "90d").stdout
    items.append(item_rows(500, 5))
    cli("branch", "shop.items", "trial", "--max-snapshot-age", "2h")
    [tag] = cli.json("tag", "shop.items")
    assert (tag["name"], tag["max_ref_age_ms"]) == ("launch", 90 * 86_400_000)
    assert cli.json("rollback", "shop.items", "--ref", "launch")["snapshot_id"] == first
    assert "use force" in cli("rollback", "shop.items", "--ref", "trial", status=1).stderr
    cli("branch", "shop.items", "main", "--ref", "trial", "--fast-forward")
    cli("branch", "shop.items", "main", "--ref", "launch", "--fast-forward", status=3)
    cli("branch", "shop.items", "trial", "--delete")
    assert [branch["name"] for branch in cli.json("branch", "shop.items")] == ["main"]
    assert count(items.refresh()) == 505
    assert "not an age" in cli("tag", "shop.items", "t", "--max-ref-age", "90", status=1).stderr
    cli("rollback", "shop.items", status=2)
    cli("tag", "shop.items", "--delete", status=2)


def test_a_table_opened_by_its_file_is_read_only(items, warehouse):
    static = vecberg.Table.from_metadata(items.metadata_location)
    items.append(item_rows(500, 5))
    before = table_files(warehouse)
    assert count(static.refresh()) == 500
    for write in (
        lambda: static.append(item_rows(600, 1)),
        lambda: static.create_tag("t"),
        lambda: static.expire_snapshots(older_than="0s"),
        lambda: static.orphans(older_than="0s", delete=True, force=True),
    ):
        with pytest.raises(vecberg.InvalidInputError, match="read-only"):
            write()
    assert table_files(warehouse) == before


def test_a_dropped_table_comes_back_by_a_relative_path(cli, items, pyiceberg_catalog, tmp_path):
    relative = Path(items.metadata_location.removeprefix("file://")).relative_to(tmp_path)
    cli("drop", "shop.items")
    assert cli.json("describe", relative)["rows"] == 500
    cli("register", "shop.again", relative)
    assert "already exists" in cli("register", "shop.again", relative, status=1).stderr
    theirs = pyiceberg_catalog.load_table("shop.again")
    assert theirs.metadata_location == items.metadata_location
    assert theirs.scan().count() == 500


def test_a_folder_opens_at_its_last_version_though_the_hint_lags(items):
    for version in (1, 2):
        current = Path(items.metadata_location.removeprefix("file://"))
        shutil.copy(current, current.with_name(f"v{version}.metadata.json"))
        items.append(item_rows(500 * version, 5))
    with pytest.raises(vecberg.NotFoundError, match="version hint"):
        vecberg.Table.from_metadata(current.parents[1])
    current.with_name("version-hint.text").write_text("1\n")
    assert count(vecberg.Table.from_metadata(current.parents[1])) == 505
