"""Java's REST server, behind a proxy that asks for credentials and loses replies."""

import base64
import uuid
from urllib.parse import parse_qs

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


def test_vended_storage_keys_are_used_and_renewed(proxy, object_store):
    keys = dict(object_store.properties)
    endpoint = {"s3.endpoint": keys.pop("s3.endpoint")}
    wrong = keys | {"s3.secret-access-key": "wrong"}
    # The first keys have expired by the time that they are needed.
    offers = iter([wrong | {"s3.session-token-expires-at-ms": "1"}])

    def intercept(request):
        status, reply = proxy.forward(request)
        if "metadata" in reply and "vended" in request.headers["X-Iceberg-Access-Delegation"]:
            reply["config"] = endpoint | wrong
            reply["storage-credentials"] = [
                {
                    "prefix": reply["metadata-location"].split("/metadata/")[0],
                    "config": next(offers, keys),
                },
                {"prefix": "file:", "config": wrong},
            ]
        return status, reply

    proxy.intercept = intercept
    catalog = vecberg.load_catalog(uri=proxy.uri)
    folder = uuid.uuid4().hex
    properties = {"write.data.path": f"s3://{object_store.BUCKET}/{folder}"}
    table = catalog.create_table(f"n{folder}.items", rows=item_rows(0, 5), properties=properties)
    assert ids_of(table) == [0, 1, 2, 3, 4]
    listed = object_store.client.list_objects_v2(Bucket=object_store.BUCKET, Prefix=folder)
    assert len(listed["Contents"]) == 1


def test_a_listing_that_never_ends_is_refused(proxy):
    catalog = vecberg.load_catalog(uri=proxy.uri)
    proxy.intercept = lambda _: (200, {"namespaces": [], "next-page-token": "again"})
    with pytest.raises(vecberg.VecbergError, match="repeats a page"):
        catalog.list_tables()
