"""Tokens and their rights. A tenant learns nothing of other rows or of hidden columns."""

import base64
import contextlib
import http.client
import json
import ssl
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from embeddings import clustered, indexed
from support import nearest

import vecberg

TABLE = "/v1/tables/a.b"
MATRIX = clustered(3000)
TENANTS = np.where(np.arange(3000) % 3 == 0, "acme", "globex")
ACME = ("--table", "a.b", "--where", "tenant = 'acme'", "--rights", "read,write")
NARROW = (*ACME, "--columns", "id,emb,tenant,title")


@pytest.fixture
def table(catalog):
    titles = [f"of {tenant}" for tenant in TENANTS]
    columns = {"tenant": TENANTS, "title": titles, "margin": np.arange(3000) + 7_000_000}
    return indexed(catalog, MATRIX, partition_by=["tenant"], **columns)


@pytest.fixture
def server(cli, serve):
    cli("token", "add", "watcher", "--metrics")
    return serve("--tokens", "tokens.json")


@pytest.fixture
def client(cli, server):
    def client(name, *options):
        secret = cli("token", "add", name, *options).stdout.strip()
        return partial(server, headers={"Authorization": f"Bearer {secret}"})

    return client


def row(number, tenant="acme", **others):
    return {"id": number, "emb": MATRIX[0].tolist(), "tenant": tenant, "title": "new", **others}


def rows_of(table, row_filter):
    table.refresh()
    return table.scan(row_filter=row_filter).to_arrow().sort_by("id").to_pylist()


def test_only_probes_and_the_console_need_no_token(server):
    for path in ("/healthz", "/readyz", "/openapi.json", "/ui"):
        assert server.request("GET", path).status == 200
    paths = server("GET", "/openapi.json")["paths"] | {"/subjects": {"get": {}}}
    for path, operations in paths.items():
        for method in operations.keys() - {"parameters"}:
            for headers in ({}, {"Authorization": "Bearer vb_wrong"}):
                reply = server.request(method.upper(), path.format(table="a.b"), headers=headers)
                assert reply.status == (200 if path in ("/healthz", "/readyz") else 401), path


def test_secrets_are_neither_stored_nor_logged_and_are_revoked_at_once(cli, server, client):
    ask = client("reader", "--table", "*")
    ask("GET", "/v1/tables")
    secret = ask.keywords["headers"]["Authorization"].split()[1]
    assert secret not in Path("tokens.json").read_text() + server.log_text()
    assert server.log("request")[0]["token"] == "reader"
    assert Path("tokens.json").stat().st_mode & 0o777 == 0o600
    assert "same name" in cli("token", "add", "reader", "--metrics", status=1).stderr
    cli("token", "remove", "reader")
    ask("GET", "/v1/tables", status=401)


def test_a_mistake_in_the_file_admits_no_one(cli, server, client):
    ask = client("acme", *ACME)
    text = Path("tokens.json").read_text()
    Path("tokens.json").write_text(text.replace("row_filter", "rowfilter"))
    ask("GET", "/v1/tables", status=503)
    server("GET", "/readyz", status=503)
    refusal = cli("serve", "--listen", "127.0.0.1:0", "--tokens", "tokens.json", status=1)
    assert "rowfilter" in refusal.stderr
    Path("tokens.json").write_text(text)
    ask("GET", "/v1/tables")


def test_rights_go_by_table(items, catalog, client):
    catalog.create_table("shop.itemz", items.scan().to_arrow().schema)
    ask = client("reader", "--table", "shop.items,shop.itemx")
    assert ask("GET", "/v1/tables") == [{"table": "shop.items"}]
    for name in ("shop.itemz", "shop.itemx", "shop.ITEMS"):
        error = ask("GET", f"/v1/tables/{name}", status=404)["error"]
        assert error["message"] == f"there is no table {name}"
    ask("POST", "/v1/tables/shop.items/delete", {"row_filter": "TRUE"}, status=403)
    ask("POST", "/v1/tables/shop.items/jobs", {"kind": "optimize"}, status=403)
    ask("GET", "/metrics", status=403)
    client("writer", "--table", "*", "--rights", "write")(
        "GET", "/v1/tables/shop.items", status=403
    )


def test_a_name_with_a_control_character_matches_no_pattern(catalog, items, client):
    """A REST catalog reads 0x1F as a dot, so the name would be that of another table."""
    ask = client("reader", "--table", "*")
    with contextlib.suppress(vecberg.InvalidInputError):
        catalog.create_table("shop\x1feu.items", items.schema())
    ask("GET", "/v1/tables/shop%1Feu.items", status=404)


def test_rights_go_by_subject(client):
    admin = client("admin", "--subject", "*", "--rights", "read,write")
    team = client("team", "--subject", "shop-*")
    admin("POST", "/subjects/shop-value/versions", {"schema": '"int"'})
    other = admin("POST", "/subjects/pay-value/versions", {"schema": '"long"'})
    assert team("GET", "/subjects") == ["shop-value"]
    team("GET", "/subjects/shop-value/versions/1")
    team("GET", "/subjects/pay-value/versions/1", status=403)
    team("GET", f"/schemas/ids/{other['id']}", status=404)
    team("POST", "/subjects/shop-value/versions", {"schema": '"long"'}, status=403)
    team("PUT", "/config", {"compatibility": "NONE"}, status=403)


def test_hidden_subjects_neither_shorten_a_page_nor_hide_a_shared_schema(client):
    admin = client("admin", "--subject", "*", "--rights", "read,write")
    for subject in ("pay-1", "pay-2", "shop-1", "shop-2", "shop-3"):
        admin("POST", f"/subjects/{subject}/versions", {"schema": '"int"'})
    team = client("team", "--subject", "shop-*")
    page = team("GET", "/schemas?offset=1&limit=2")
    assert [entry["subject"] for entry in page] == ["shop-2", "shop-3"]
    assert team("GET", "/schemas/ids/1")["schema"] == '"int"'


def test_the_gate_holds_for_a_token_that_may_only_write(client):
    producer = client("producer", "--subject", "shop-*", "--rights", "write")
    producer("POST", "/subjects/shop-value/versions", {"schema": '"int"'})
    producer("POST", "/subjects/shop-value/versions", {"schema": '"string"'}, status=409)
    producer("PUT", "/subjects/shop-value/consumers/c", {"schema": '"string"'}, status=409)
    producer("GET", "/subjects/shop-value/versions/1", status=403)


def test_tenants_get_k_rows_of_their_own_whatever_others_asked_before(table, client):
    admin, acme = client("admin", "--table", "*"), client("acme", *ACME)
    globex = client("globex", "--table", "a.b", "--where", "tenant = 'globex'")
    for row_filter in (None, "TRUE", "tenant = 'globex' OR 1 = 1"):
        for exact in (False, True):
            body = {"query": MATRIX[1].tolist(), "k": 50, "row_filter": row_filter, "exact": exact}
            admin("POST", f"{TABLE}/search", body)
            for tenant, ask in (("acme", acme), ("globex", globex)):
                rows = ask("POST", f"{TABLE}/search", body)["rows"]
                assert [row["tenant"] for row in rows] == [tenant] * 50
                own = np.flatnonzero(tenant == TENANTS)
                best = own[nearest(MATRIX[own], MATRIX[1], 50)].tolist()
                assert not exact or [row["id"] for row in rows] == best
    scanned = acme("POST", f"{TABLE}/scan", {"limit": 3000})["rows"]
    assert sorted(row["id"] for row in scanned) == list(range(0, 3000, 3))
    acme("POST", f"{TABLE}/scan", {"row_filter": "TRUE) OR (TRUE"}, status=400)


def test_the_rows_of_others_seem_not_to_exist(table, client):
    acme = client("acme", *ACME)
    assert acme("POST", f"{TABLE}/search", {"like": "id < 3"})["rows"][0]["id"] == 0
    theirs = acme("POST", f"{TABLE}/search", {"like": "id = 1"}, status=404)
    assert theirs == acme("POST", f"{TABLE}/search", {"like": "id = -1"}, status=404)
    assert acme("POST", f"{TABLE}/scan", {"row_filter": "1 / (id - 1) > 0"})["rows"]
    acme("POST", f"{TABLE}/scan", {"row_filter": "1 / (id - 3) > 0"}, status=400)
    for name in ("_file", "_pos"):
        acme("POST", f"{TABLE}/scan", {"selected_fields": [name]}, status=400)


def test_a_hidden_column_fails_as_one_that_does_not_exist(table, client):
    admin, acme = client("admin", "--table", "*"), client("acme", *NARROW)
    admin("POST", f"{TABLE}/search", {"like": "id = 0", "row_filter": "margin > 0"})
    for route, body in [
        ("search", {"like": "id = 0", "row_filter": "NAME > 0"}),
        ("search", {"like": "NAME = 7000000"}),
        ("search", {"like": "id = 0", "selected_fields": ["*", "NAME"]}),
        ("search", {"like": "id = 0", "column": "NAME"}),
        ("scan", {"row_filter": "NAME > 0"}),
        ("scan", {"selected_fields": ["NAME"]}),
        ("append", {"rows": [row(9000, NAME=1)]}),
        ("update", {"row_filter": "TRUE", "set": "NAME = 0"}),
        ("update", {"row_filter": "TRUE", "set": "id = NAME"}),
        ("delete", {"row_filter": "NAME > 0"}),
    ]:
        messages = {
            acme("POST", f"{TABLE}/{route}", json.dumps(body).replace("NAME", name), status=400)[
                "error"
            ]["message"].replace(name, "NAME")
            for name in ("margin", "margim", "zzzzzz")
        }
        assert len(messages) == 1, messages


def test_no_reply_tells_of_other_rows_or_hidden_columns(table, client, warehouse):
    acme = client("acme", *NARROW)
    search = {"like": "id = 0", "explain": True}
    replies = [
        acme("GET", TABLE),
        acme("GET", f"{TABLE}/history"),
        acme("POST", f"{TABLE}/scan", {"limit": 2}),
        acme("POST", f"{TABLE}/scan", {"limit": 2, "selected_fields": ["*"]}),
        acme("POST", f"{TABLE}/search", search),
        acme("POST", f"{TABLE}/search", search | {"selected_fields": ["*"], "exact": True}),
        *(acme("GET", f"{TABLE}/{route}", status=403) for route in ("indexes", "recall", "jobs")),
    ]
    assert replies[4]["explanation"]["plan"]["matching_rows"] == 1000
    for path in warehouse.rglob("*.puffin"):
        path.unlink()
    table.delete("id = 1")
    replies.append(acme("POST", f"{TABLE}/search", search | {"column": "emb"}))
    for path in warehouse.rglob("*.parquet"):
        path.write_bytes(b"damaged")
    replies.append(acme("POST", f"{TABLE}/scan", {}, status=500))
    for reply in replies:
        if "explanation" in reply:
            del reply["explanation"]["microseconds"]
    text = json.dumps(replies)
    for secret in ("globex", "margin", ": 70000", ": 3000", ": 2000", '"3000"', "warehouse"):
        assert secret not in text


def test_a_tenant_writes_only_its_own_rows(table, client):
    acme, before = client("acme", *ACME), rows_of(table, "tenant = 'globex'")
    base = acme("GET", TABLE)["snapshot_id"]
    for route, body in [
        ("append", {"rows": [row(9000), row(9001, "globex")]}),
        ("append", {"rows": [row(9000, None)]}),
        ("append", {"rows": [row(9000)], "snapshot_properties": {"a": "b"}}),
        ("upsert", {"rows": [row(1, "globex", margin=0)]}),
        ("overwrite", {"rows": [row(1, "globex")], "overwrite_filter": "id = 0"}),
        ("update", {"row_filter": "id = 0", "set": "tenant = 'globex'"}),
    ]:
        acme("POST", f"{TABLE}/{route}", body, status=403)
    assert acme("GET", TABLE)["snapshot_id"] == base
    table.update("id = 1", set="title = 'changed'")
    before[0]["title"] = "changed"
    for route, body, deleted in [
        ("upsert", {"rows": [row(0, margin=0), row(1, margin=0)], "based_on": base}, 1),
        ("update", {"row_filter": "id < 6", "set": "title = 'x'"}, 3),
        ("overwrite", {"rows": [row(2)], "overwrite_filter": "id < 6"}, 3),
        ("delete", {"row_filter": "TRUE"}, 999),
    ]:
        assert acme("POST", f"{TABLE}/{route}", body)["deleted_rows"] == deleted
    assert rows_of(table, "TRUE") == before


def test_writes_keep_hidden_values(table, client):
    acme = client("acme", *NARROW)
    acme("POST", f"{TABLE}/update", {"row_filter": "id = 0", "set": "title = 'x'"})
    acme("POST", f"{TABLE}/append", {"rows": [row(9000)]})
    acme("POST", f"{TABLE}/upsert", {"rows": [row(0)]}, status=403)
    acme("POST", f"{TABLE}/overwrite", {"rows": [row(0)], "overwrite_filter": "TRUE"}, status=403)
    found = [(row["title"], row["margin"]) for row in rows_of(table, "id IN (0, 9000)")]
    assert found == [("x", 7_000_000), ("new", None)]


def test_tenants_do_not_share_idempotency_keys(table, client):
    acme = client("acme", *ACME)
    other = client("other", "--table", "*", "--where", "tenant = 'other'", "--rights", "write")
    for ask, tenant, repeated in [(acme, "acme", 0), (other, "other", 0), (acme, "acme", 1)]:
        body = {"rows": [row(9000, tenant)], "idempotency_key": "1"}
        assert ask("POST", f"{TABLE}/append", body)["repeated"] == repeated


def test_a_row_that_a_tenant_has_lost_is_not_read_in_the_past(cli, table, client):
    acme, historian = client("acme", *ACME), client("historian", *ACME, "--past")
    before = acme("GET", TABLE)["snapshot_id"]
    assert acme("POST", f"{TABLE}/scan", {"snapshot_id": before, "row_filter": "id = 0"})["rows"]
    cli("tag", "a.b", "old")
    committed_at = acme("GET", f"{TABLE}/history")[-1]["committed_at"]
    table.refresh()
    table.update("id = 0", set="tenant = 'globex'")
    for at in ({"snapshot_id": before}, {"ref": "old"}, {"as_of": committed_at}):
        for route, body in (("scan", {"row_filter": "id = 0"}), ("search", {"like": "id = 0"})):
            acme("POST", f"{TABLE}/{route}", body | at, status=403)
            assert historian("POST", f"{TABLE}/{route}", body | at)["rows"][0]["id"] == 0


def test_a_secret_may_come_as_a_password(cli, server):
    secret = cli("token", "add", "team", "--subject", "*").stdout.strip()
    for pair, status in [
        (f"any:{secret}", 200),
        (f"{secret}:", 401),
        (secret, 401),
        ("a" * 999, 401),
    ]:
        basic = {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
        server("GET", "/subjects", headers=basic, status=status)


def test_with_tokens_the_host_may_be_an_address_but_no_other_name(server):
    for host, status in [("192.0.2.1:80", 200), ("[2001:db8::1]", 200), ("other.example", 403)]:
        server("GET", "/healthz", headers={"Host": host}, status=status)


def test_renaming_columns_does_not_open_the_past(cli, table, client):
    acme = client("acme", *NARROW, "--past")
    by_title = client("titled", "--table", "a.b", "--where", "title = 'of acme'", "--past")
    past = {"snapshot_id": acme("GET", TABLE)["snapshot_id"], "limit": 1}
    cli("alter", "a.b", "--rename", "title=notes")
    by_title("POST", f"{TABLE}/scan", {}, status=403)
    cli("alter", "a.b", "--add", "title=string")
    by_title("POST", f"{TABLE}/scan", past, status=403)
    assert list(acme("POST", f"{TABLE}/scan", past)["rows"][0]) == ["id", "emb", "tenant"]


def test_a_token_that_is_wider_than_it_looks_is_refused(cli):
    refusal = cli("token", "add", "x", *ACME, "--rights", "manage", status=1)
    assert "only reading and writing" in refusal.stderr
    assert not Path("tokens.json").exists()


def test_it_serves_tls(cli, serve):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    server = serve("--tls-certificate", "cert.pem", "--tls-key", "key.pem")
    assert server.url.startswith("https://")
    trust = ssl.create_default_context(cafile="cert.pem")
    connection = http.client.HTTPSConnection("127.0.0.1", server.port, context=trust, timeout=60)
    connection.request("GET", "/v1/tables")
    assert connection.getresponse().read() == b"[]"
    connection.close()
    swapped = ("--tls-certificate", "key.pem", "--tls-key", "cert.pem")
    assert "PEM" in cli("serve", "--listen", "127.0.0.1:0", *swapped, status=1).stderr
