"""Java's REST server, behind a proxy that asks for credentials and loses replies."""

import base64
import uuid
from urllib.parse import parse_qs

import pyarrow as pa
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from proxies import RestProxy, serving
from support import ids_of, item_rows, table_files

import vecberg


@pytest.fixture
def proxy(iceberg_rest):
    with serving(RestProxy(iceberg_rest.uri)) as server:
        yield server


def create(proxy, **settings):
    catalog = vecberg.load_catalog(uri=proxy.uri, **settings)
    return catalog.create_table(f"n{uuid.uuid4().hex}.deep.items", rows=item_rows(0, 1))


@pytest.fixture
def table(proxy):
    return create(proxy)


def files_of(table):
    return table_files(table.describe()["location"].removeprefix("file://"))


def refusal(status, message="no"):
    return status, {"error": {"message": message, "type": "Refused", "code": status}}


@pytest.mark.parametrize("reply", [None, refusal(502), refusal(409), (200, b"{")], ids=str)
def test_a_commit_that_landed_unheard_is_neither_lost_nor_doubled(table, proxy, reply):
    proxy.on_next_commit(lambda request: proxy.forward(request) and reply)
    table.append(item_rows(1, 1))
    assert (ids_of(table), len(table.snapshots())) == ([0, 1], 2)


@pytest.mark.parametrize("reply", [None, refusal(503)], ids=str)
def test_a_commit_that_lands_late_has_its_files_and_its_key(table, proxy, reply):
    held = []
    proxy.on_next_commit(lambda request: held.append(request) or reply)
    with pytest.raises(vecberg.CommitStateUnknownException, match="may or may not"):
        table.append(item_rows(1, 1), idempotency_key="one")
    assert proxy.forward(*held)[0] == 200
    table.append(item_rows(1, 1), idempotency_key="one")
    assert ids_of(table) == [0, 1]


def test_conflicts_with_no_winner_are_not_retried_for_ever(table, proxy):
    before = files_of(table)
    proxy.intercept = lambda request: (
        refusal(409, "locked") if request.is_commit else proxy.forward(request)
    )
    with pytest.raises(vecberg.CommitFailedException, match=r"stayed the same.*locked"):
        table.append(item_rows(1, 1))
    assert files_of(table) == before


def test_a_refused_commit_leaves_nothing(table, proxy):
    before = files_of(table)
    proxy.on_next_commit(lambda _: refusal(403, "readers may not write"))
    with pytest.raises(vecberg.VecbergError, match="403: readers may not write"):
        table.append(item_rows(1, 1))
    assert files_of(table) == before


@pytest.mark.parametrize("branch", ["main", "audit"])
def test_a_commit_that_is_overtaken_on_any_branch_is_rebuilt(table, proxy, iceberg_rest, branch):
    table.create_branch("audit")
    rival = vecberg.load_catalog(uri=iceberg_rest.uri).load_table(table.name())
    proxy.on_next_commit(
        lambda request: rival.append(item_rows(2, 1), branch=branch) and proxy.forward(request)
    )
    assert table.append(item_rows(1, 1)).retries == 1
    assert ids_of(table) == ([0, 1, 2] if branch == "main" else [0, 1])


def batches(*steps):
    """A stream of rows, between which functions are called."""

    def produce():
        for step in steps:
            yield from step() or [] if callable(step) else step.to_batches()

    return pa.RecordBatchReader.from_batches(item_rows(0, 0).schema, produce())


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_table_that_is_created_with_rows_appears_with_them(proxy, version):
    catalog, name = vecberg.load_catalog(uri=proxy.uri), f"n{uuid.uuid4().hex}.items"

    def look():
        with pytest.raises(vecberg.NoSuchTableError):
            catalog.load_table(name)

    rows = batches(item_rows(0, 2), look, item_rows(2, 1))
    layout = {"key": "id", "partition_by": ["day(ts)"], "vectors": "emb"}
    catalog.create_table(name, rows=rows, properties={"format-version": version}, **layout)
    table = catalog.load_table(name)
    facts = table.describe()
    assert (facts["format_version"], facts["key"], facts["partition_by"]) == (
        version,
        ["id"],
        ["day(ts)"],
    )
    assert (ids_of(table), facts["columns"][-1]["dimension"]) == ([0, 1, 2], 16)
    assert ids_of(catalog.create_table(f"{name}2", rows=item_rows(0, 0))) == []


def test_a_table_that_loses_its_name_while_it_loads_leaves_nothing(proxy):
    catalog, name = vecberg.load_catalog(uri=proxy.uri), f"n{uuid.uuid4().hex}.items"

    def rival():
        catalog.create_table(name, rows=item_rows(7, 1))

    with pytest.raises(vecberg.TableAlreadyExistsError):
        catalog.create_table(name, rows=batches(item_rows(0, 2), rival))
    table = catalog.load_table(name)
    assert ids_of(table) == [7]
    assert [path.suffix for path in files_of(table)].count(".parquet") == 1


@pytest.mark.parametrize("reply", [None, refusal(409)], ids=str)
def test_a_creation_that_landed_unheard_keeps_its_rows(proxy, reply):
    proxy.on_next_commit(lambda request: proxy.forward(request) and reply)
    assert ids_of(create(proxy).refresh()) == [0]


def test_a_service_that_cannot_stage_tables_still_creates_them(proxy):
    proxy.intercept = lambda request: (
        refusal(400) if b'"stage-create":true' in request.body else proxy.forward(request)
    )
    assert ids_of(create(proxy).refresh()) == [0]


def test_a_table_with_two_names_is_not_cleaned_up(table, proxy):
    twin = f"n{uuid.uuid4().hex}.twin"
    catalog = vecberg.load_catalog(uri=proxy.uri)
    catalog.register_table(twin, table.metadata_location)
    table.overwrite(item_rows(1, 1), all=True)
    with pytest.raises(vecberg.InvalidInputError, match=f"also registered as {twin}"):
        table.expire_snapshots(older_than="0s")
    assert ids_of(catalog.load_table(twin)) == [0]

    trusting = vecberg.load_catalog(uri=proxy.uri, **{"rest.unique-locations": True})
    assert trusting.load_table(table.name()).expire_snapshots(older_than="0s", dry_run=True).files
    proxy.intercept = lambda request: (
        refusal(403) if "/twin" in request.path else proxy.forward(request)
    )
    assert table.expire_snapshots(older_than="0s", dry_run=True).files


def with_config(proxy, config):
    def intercept(request):
        status, reply = proxy.forward(request)
        return status, reply | {"config": config} if "metadata" in reply else reply

    return intercept


def test_a_tables_own_token_is_used_while_it_holds(proxy):
    proxy.intercept = with_config(proxy, {"token": "narrow"})
    table = create(proxy, token="wide")
    assert proxy.requests[-1].headers.get_all("Authorization") == ["Bearer narrow"]
    guard(proxy, lambda request: request.headers["Authorization"] == "Bearer wide")
    table.append(item_rows(1, 1))
    assert ids_of(table) == [0, 1]


def test_a_table_that_only_the_service_may_plan_is_refused(table, proxy):
    proxy.intercept = with_config(proxy, {"scan-planning-mode": "server"})
    with pytest.raises(vecberg.VecbergError, match="server-side scan planning"):
        vecberg.load_catalog(uri=proxy.uri).load_table(table.name())


def test_the_servers_configuration_comes_first_and_overrides(proxy):
    def intercept(request):
        if request.path == "/v1/config?warehouse=eu%20lake":
            return 200, {"defaults": {"header.X-Team": "none"}, "overrides": {"prefix": "a%7Cb"}}
        if not request.path.startswith("/v1/a%7Cb/") or request.headers["X-Team"] != "search":
            return refusal(403)
        request.path = request.path.replace("/a%7Cb", "")
        return proxy.forward(request)

    proxy.intercept = intercept
    table = create(proxy, warehouse="eu lake", prefix="mine", **{"header.X-Team": "search"})
    assert ids_of(table) == [0]


def guard(proxy, is_allowed):
    proxy.intercept = lambda request: (
        proxy.forward(request) if is_allowed(request) else refusal(401)
    )


BASIC = "Basic " + base64.b64encode(b"ann:hunter2").decode()


@pytest.mark.parametrize(
    ("settings", "header"),
    [
        ({"token": "hunter2"}, "Bearer hunter2"),
        ({"auth": {"type": "basic", "basic": {"username": "ann", "password": "hunter2"}}}, BASIC),
    ],
)
def test_fixed_credentials_are_sent_and_never_shown(proxy, settings, header):
    guard(proxy, lambda request: request.headers["Authorization"] == header)
    table = create(proxy, **settings)
    proxy.intercept = lambda request: refusal(401, f"bad {request.headers['Authorization']}")
    with pytest.raises(vecberg.VecbergError, match="401") as caught:
        table.refresh()
    assert header not in str(caught.value)


@pytest.mark.parametrize("style", ["credential", "oauth2"])
def test_a_token_is_fetched_kept_and_replaced_when_refused(proxy, style):
    issued, valid = [], set()

    def intercept(request):
        if request.path != "/v1/oauth/tokens":
            is_valid = request.headers["Authorization"] in valid
            return proxy.forward(request) if is_valid else refusal(401)
        form = parse_qs(request.body.decode())
        if form.get("client_secret") != ["hunter2"] and request.headers["Authorization"] != BASIC:
            return 401, {"error": "invalid_client", "error_description": request.body.decode()}
        issued.append(uuid.uuid4().hex)
        valid.add(f"Bearer {issued[-1]}")
        return 200, {"access_token": issued[-1], "token_type": "bearer", "expires_in": 600}

    def settings(secret):
        if style == "credential":
            return {"credential": f"ann:{secret}"}
        url = f"{proxy.uri}/v1/oauth/tokens"
        client = {"client_id": "ann", "client_secret": secret, "token_url": url}
        return {"auth": {"type": "oauth2", "oauth2": client}}

    proxy.intercept = intercept
    table = create(proxy, **settings("hunter2"))
    count = len(issued)
    table.append(item_rows(1, 1))
    assert len(issued) == count
    valid.clear()
    table.append(item_rows(2, 1))
    assert (len(issued), ids_of(table)) == (count + 1, [0, 1, 2])
    with pytest.raises(vecberg.VecbergError, match="invalid_client") as caught:
        create(proxy, **settings("hunter3"))
    assert "hunter3" not in str(caught.value)


def test_requests_are_signed_as_botocore_signs_them(proxy):
    signer = SigV4Auth(Credentials("AKIDEXAMPLE", "hunter2"), "glue", "eu-west-1")

    def is_signed(request):
        fields = dict(part.split("=") for part in request.headers["Authorization"].split()[1:])
        names = fields["SignedHeaders"].rstrip(",").split(";")
        headers = {name: request.headers[name] for name in names}
        copy = AWSRequest(request.method, proxy.uri + request.path, headers, request.body)
        copy.context["timestamp"] = request.headers["X-Amz-Date"]
        text = signer.string_to_sign(copy, signer.canonical_request(copy))
        return signer.signature(text, copy) == fields["Signature"]

    guard(proxy, is_signed)
    settings = {
        "rest.sigv4-enabled": True,
        "rest.signing-name": "glue",
        "rest.signing-region": "eu-west-1",
        "client.access-key-id": "AKIDEXAMPLE",
        "client.secret-access-key": "hunter2",
    }
    table = create(proxy, **settings)
    assert table.name() in vecberg.load_catalog(uri=proxy.uri, **settings).list_tables()


def test_vended_storage_keys_are_used_and_renewed(proxy, object_store, monkeypatch):
    keys = dict(object_store.properties)
    endpoint = {"s3.endpoint": keys.pop("s3.endpoint")}
    wrong = keys | {"s3.secret-access-key": "wrong"}
    # The first keys have expired by the time that they are needed.
    offers = iter([wrong | {"s3.session-token-expires-at-ms": "1"}])
    own_identity = {"client.session-token": "mine", "client.role-arn": "arn:aws:iam::1:role/mine"}
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", proxy.uri)

    def intercept(request):
        status, reply = proxy.forward(request)
        if "metadata" in reply and "vended" in request.headers["X-Iceberg-Access-Delegation"]:
            place = reply.get("metadata-location") or reply["metadata"]["location"]
            reply["config"] = endpoint | wrong
            reply["storage-credentials"] = [
                {
                    "prefix": place.split("/metadata/")[0],
                    "config": next(offers, keys),
                },
                {"prefix": "file:", "config": wrong},
            ]
        return status, reply

    proxy.intercept = intercept
    catalog = vecberg.load_catalog(uri=proxy.uri, **own_identity)
    folder = uuid.uuid4().hex
    properties = {"write.data.path": f"s3://{object_store.BUCKET}/{folder}"}
    table = catalog.create_table(f"n{folder}.items", item_rows(0, 0).schema, properties=properties)
    table.append(item_rows(0, 5))
    staged = catalog.create_table(
        f"n{folder}.staged",
        rows=item_rows(0, 1),
        properties={"write.data.path": f"s3://{object_store.BUCKET}/staged{folder}"},
    )
    assert (ids_of(table), ids_of(staged)) == ([0, 1, 2, 3, 4], [0])
    listed = object_store.client.list_objects_v2(Bucket=object_store.BUCKET, Prefix=folder)
    assert len(listed["Contents"]) == 1


def test_a_listing_that_never_ends_is_refused(proxy):
    catalog = vecberg.load_catalog(uri=proxy.uri)
    proxy.intercept = lambda _: (200, {"namespaces": [], "next-page-token": "again"})
    with pytest.raises(vecberg.VecbergError, match="repeats a page"):
        catalog.list_tables()
