"""Tables in a real S3 server, shared with PyIceberg, and behind a proxy that misbehaves."""

import multiprocessing
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import manual
import numpy as np
import pyarrow as pa
import pyiceberg.catalog
import pytest
from proxies import StoreProxy, serving
from support import append_with_retries, ids_of, item_rows, vectors

import vecberg


@pytest.fixture
def proxy(object_store):
    with serving(StoreProxy(object_store.port)) as server:
        yield server


@pytest.fixture
def proxied(s3_settings, proxy):
    return vecberg.load_catalog(**s3_settings | {"s3.endpoint": proxy.uri})


def in_pyiceberg(settings, name="shop.items"):
    return pyiceberg.catalog.load_catalog("default", **settings).load_table(name)


def large_rows():
    """Enough for several parts."""
    floats = np.random.default_rng(0).standard_normal(6000 * 1024, dtype=np.float32)
    return pa.table({"id": range(6000), "emb": pa.FixedSizeListArray.from_arrays(floats, 1024)})


def test_both_engines_write_and_read_one_table(s3_settings):
    catalog = vecberg.load_catalog(**s3_settings)
    table = catalog.create_table(
        "shop.items", rows=item_rows(0, 600), vectors="emb", partition_by=["day(ts)"]
    )
    table.create_index()
    in_pyiceberg(s3_settings).append(item_rows(600, 10))
    table.append(item_rows(610, 10))
    assert ids_of(table) == ids_of(in_pyiceberg(s3_settings)) == list(range(620))
    for first, count in [(0, 600), (600, 10), (610, 10)]:
        hits = catalog.load_table("shop.items").search(vectors(count, seed=first)[4], k=1)
        assert hits.to_numpy("id").tolist() == [first + 4]
        assert hits.mode != "scan"


@pytest.mark.parametrize("is_virtual", [False, True])
def test_any_key_is_signed_rightly_in_both_addressing_styles(s3_settings, object_store, is_virtual):
    settings = s3_settings | {
        "s3.endpoint": f"http://localhost:{object_store.port}",
        "s3.force-virtual-addressing": str(is_virtual),
        "warehouse": s3_settings["warehouse"] + "/a b+c=é&d",
    }
    rows = pa.table({"id": range(4), "tenant": ["a/b", "x y+z", "é=%20", "?#&"]})
    table = vecberg.load_catalog(**settings).create_table(
        "shop.items", rows=rows, partition_by="tenant"
    )
    assert ids_of(table) == ids_of(in_pyiceberg(s3_settings)) == [0, 1, 2, 3]


def test_a_large_file_goes_up_in_parts(s3_settings, proxied, proxy):
    rows = large_rows()
    table = proxied.create_table("shop.items", rows=rows, vectors="emb")
    assert sum("partNumber" in exchange.request.path for exchange in proxy.log) == 3
    assert table.scan().to_arrow().cast(rows.schema) == rows
    assert in_pyiceberg(s3_settings).scan().to_arrow().cast(rows.schema) == rows


@pytest.mark.parametrize("fault", StoreProxy.FAULTS)
def test_any_request_may_fail_once(s3_settings, proxied, proxy, fault):
    seen = set()

    def first_time(request):
        key = (request.method, request.path, request.headers["Range"])
        is_new = key not in seen
        seen.add(key)
        return fault if is_new else None

    proxy.choose_fault = first_time
    rows = large_rows()
    table = proxied.create_table("shop.items", rows=rows, vectors="emb")
    assert table.scan().to_arrow().cast(rows.schema) == rows
    assert len(in_pyiceberg(s3_settings).snapshots()) == 1


def test_racing_writers_lose_and_double_nothing_on_a_slow_failing_store(
    s3_settings, proxied, proxy
):
    table = proxied.create_table("shop.items", rows=item_rows(0, 500), vectors="emb")
    table.create_index()
    writers = [proxied.load_table("shop.items") for _ in range(3)] + [in_pyiceberg(s3_settings)]
    chance = random.Random(0)
    proxy.delay = 0.03
    proxy.choose_fault = lambda _: chance.choice(proxy.FAULTS) if chance.random() < 0.15 else None

    def write(number):
        for first in range(500 + number * 3, 503 + number * 3):
            append_with_retries(writers[number], item_rows(first, 1))
            hits = proxied.load_table("shop.items").search(vectors(1, seed=first)[0], k=1)
            assert hits.to_numpy("id").tolist() == [first]

    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(write, range(len(writers))))
    assert ids_of(table.refresh()) == ids_of(in_pyiceberg(s3_settings)) == list(range(512))
    assert {exchange.fault for exchange in proxy.log} == {None, *proxy.FAULTS}


@pytest.mark.parametrize("refused", ["partNumber=2", ".avro", ".metadata.json"])
def test_a_refused_write_leaves_nothing_and_shows_no_secret(
    s3_settings, object_store, proxied, proxy, refused
):
    rows = large_rows()
    table = proxied.create_table("shop.items", rows.schema, vectors="emb")
    before = object_store.keys(s3_settings["warehouse"])
    proxy.choose_fault = lambda r: 403 if r.method == "PUT" and refused in r.path else None
    with pytest.raises(vecberg.VecbergError, match=r"cannot write s3://.*AccessDenied") as raised:
        table.append(rows)
    assert "Signature" not in str(raised.value)
    assert object_store.keys(s3_settings["warehouse"]) == before
    uploads = object_store.client.list_multipart_uploads(Bucket=object_store.BUCKET)
    assert not [u for u in uploads.get("Uploads", []) if s3_settings["warehouse"][-32:] in u["Key"]]


def test_a_table_is_changed_cleaned_and_purged(s3_settings, object_store, proxied, proxy):
    table = proxied.create_table("shop.items", rows=item_rows(0, 300), vectors="emb", key="id")
    table.create_index()
    table.upsert(item_rows(290, 20))
    table.delete("id < 10")
    table.optimize(purge_deleted=True)
    table.expire_snapshots(older_than=timedelta(0), retain_last=1)
    (data, *_) = (k for k in object_store.keys(s3_settings["warehouse"]) if "/data/" in k)
    strays = {f"{data.rpartition('/')[0]}/stray +&é{number}" for number in range(1010)}
    for key in strays:
        object_store.client.put_object(Bucket=object_store.BUCKET, Key=key, Body=b"")
    proxy.log.clear()
    table.orphans(older_than=timedelta(0), delete=True, force=True)
    assert not strays & object_store.keys(s3_settings["warehouse"])
    assert any("continuation-token" in exchange.request.path for exchange in proxy.log)
    assert len(proxy.log) < 50
    assert ids_of(table) == ids_of(in_pyiceberg(s3_settings)) == list(range(10, 310))
    assert proxied.load_table("shop.items").search(vectors(300)[77], k=1).mode == "index"
    proxied.purge_table("shop.items")
    assert not {key for key in object_store.keys(s3_settings["warehouse"]) if key[-1] != "/"}


def test_a_wrong_secret_is_explained_and_not_shown(s3_settings):
    catalog = vecberg.load_catalog(**s3_settings | {"s3.secret-access-key": "mistyped"})
    with pytest.raises(vecberg.VecbergError, match="SignatureDoesNotMatch") as raised:
        catalog.create_table("shop.items", rows=item_rows(0, 1))
    assert "mistyped" not in str(raised.value)


def test_a_scan_fetches_its_columns_at_once(proxied, proxy):
    numbers = np.random.default_rng(0).random((20, 20_000))
    table = proxied.create_table("a.b", rows=pa.table({f"c{i}": n for i, n in enumerate(numbers)}))
    proxy.delay = 0.1
    proxy.log.clear()
    table.scan(selected_fields=[f"c{i}" for i in range(0, 20, 2)]).to_arrow()
    assert len(proxy.log) >= 10
    assert proxy.waves() <= 4  # the manifest list, the manifest, the footer, the columns


def test_the_disk_cache_spares_a_new_catalog_the_download(s3_settings, proxy, tmp_path):
    settings = s3_settings | {"s3.endpoint": proxy.uri, "cache.directory": tmp_path / "cache"}
    rows = large_rows()
    vecberg.load_catalog(**settings).create_table("a.b", rows=rows, vectors="emb").scan().to_arrow()
    proxy.log.clear()
    assert (
        vecberg.load_catalog(**settings).load_table("a.b").scan().to_arrow().cast(rows.schema)
        == rows
    )
    assert sum(exchange.reply_size for exchange in proxy.log) < rows.nbytes / 100


def test_a_forked_child_makes_its_own_connections(s3_settings):
    table = vecberg.load_catalog(**s3_settings).create_table("shop.items", rows=item_rows(0, 1))
    child = multiprocessing.get_context("fork").Process(target=table.append, args=[item_rows(1, 1)])
    child.start()
    table.append(item_rows(2, 1))
    child.join()
    assert (child.exitcode, ids_of(table.refresh())) == (0, [0, 1, 2])


@pytest.mark.parametrize("page", manual.pages_needing("s3", "postgres"))
def test_the_manual(page, cli, s3_settings, postgres_uri, tmp_path, monkeypatch):
    for key in ["s3.endpoint", "s3.access-key-id", "s3.secret-access-key"]:
        name = key.upper().replace(".", "__").replace("-", "_")
        monkeypatch.setenv(f"PYICEBERG_CATALOG__DEFAULT__{name}", s3_settings[key])
    stand_ins = {
        "postgresql://vecberg@db/lake": postgres_uri,
        "s3://lake/warehouse": s3_settings["warehouse"],
        "/var/cache/vecberg": str(tmp_path / "cache"),
    }
    manual.run(page, cli, services=["s3", "postgres"], stand_ins=stand_ins)
