"""Each source of AWS credentials, against one loopback server that plays every service."""

import json
import re
import ssl
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import pyarrow as pa
import pytest

import vecberg

ROLES = "/latest/meta-data/iam/security-credentials/"


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, text = self.server.answer(self.command, self.path, self.headers, body)
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_PUT = do_POST = do_DELETE = answer


def key_id_of(headers):
    return "".join(re.findall(r"Credential=([^/]+)", headers.get("Authorization", "")))


class Cloud(ThreadingHTTPServer):
    """Issues keys named `issued1`, `issued2` and so on, and takes any upload."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.uri = f"http://127.0.0.1:{self.server_port}"
        self.lifetime, self.refuses = 3600, False
        self.asked, self.upload = [], None
        self.table = {}  # what it says, as a REST catalog that takes no commits, to everything

    def answer(self, method, path, headers, body):
        if path.startswith("/lake/"):
            self.upload = headers
            return 200, ""
        if path.startswith("/v1/"):
            return (200, json.dumps(self.table)) if method == "GET" else (403, "{}")
        if (method, path) == ("PUT", "/latest/api/token"):
            return 200, "session"
        if path.startswith(ROLES) and headers["X-aws-ec2-metadata-token"] != "session":
            return 401, ""
        if path == ROLES:
            return 200, "worker\n"
        form = dict(parse_qsl(body.decode()))
        self.asked.append(
            {"path": path, "by": key_id_of(headers) or headers["Authorization"]} | form
        )
        if self.refuses:
            complaint = f"<Code>AccessDenied</Code><Message>{form.values()}</Message>"
            return 403, f"<ErrorResponse><Error>{complaint}</Error></ErrorResponse>"
        return 200, self.issue(form.get("Action"))

    def issue(self, action):
        keys = {
            "AccessKeyId": f"issued{len(self.asked)}",
            "SecretAccessKey": "hidden",
            "SessionToken" if action else "Token": "token",
            "Expiration": (datetime.now(UTC) + timedelta(seconds=self.lifetime)).isoformat(),
        }
        if not action:
            return json.dumps(keys)
        fields = "".join(f"<{name}>{value}</{name}>" for name, value in keys.items())
        return f"<R><{action}Result><Credentials>{fields}</Credentials></{action}Result></R>"

    def catalog(self, **properties):
        return vecberg.load_catalog(uri="sqlite:///catalog.db", warehouse="s3://lake", **properties)

    def key_used_by(self, catalog):
        catalog.create_table(f"a.t{time.monotonic_ns()}", pa.schema({"id": pa.int64()}))
        return key_id_of(self.upload)

    def key_used(self, **properties):
        return self.key_used_by(self.catalog(**properties))


@pytest.fixture
def cloud(monkeypatch):
    with Cloud() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.uri)
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.uri)
        yield server
        server.shutdown()


@pytest.fixture
def setenv(monkeypatch):
    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"AWS_{name}", value)

    return set_all


def keys(prefix, key_id):
    return {f"{prefix}.access-key-id": key_id, f"{prefix}.secret-access-key": "hidden"}


def write_profiles(config="", credentials=""):
    Path(".aws").mkdir(exist_ok=True)
    Path(".aws/config").write_text(config)
    Path(".aws/credentials").write_text(credentials)


def test_the_nearest_source_wins(cloud, setenv):
    setenv(CONTAINER_CREDENTIALS_FULL_URI=cloud.uri)
    assert cloud.key_used() == "issued1"
    section = "[{0}]\r\naws_access_key_id = {0}\r\n# note\r\naws_secret_access_key=hidden\r\n"
    write_profiles(credentials=section.format("default") + section.format("work"))
    assert cloud.key_used() == "default"
    setenv(PROFILE="work")
    assert cloud.key_used() == "work"
    setenv(ACCESS_KEY_ID="environment", SECRET_ACCESS_KEY="hidden", SESSION_TOKEN="token")
    assert (cloud.key_used(), cloud.upload["x-amz-security-token"]) == ("environment", "token")
    assert cloud.key_used(**{"s3.profile-name": "default"}) == "default"
    assert cloud.key_used(**keys("client", "general")) == "general"
    assert cloud.key_used(**keys("client", "general"), **keys("s3", "own")) == "own"
    assert "x-amz-security-token" not in cloud.upload
    assert cloud.key_used(**{"s3.anonymous": "true"}) == ""


def test_a_role_is_assumed_with_the_keys_that_were_found(cloud):
    role = {"s3.role-arn": "arn:role/a", "s3.role-session-name": "me"}
    assert cloud.key_used(**keys("s3", "base"), **role) == "issued1"
    expected = {
        "by": "base",
        "Action": "AssumeRole",
        "RoleArn": "arn:role/a",
        "RoleSessionName": "me",
    }
    assert expected.items() <= cloud.asked[0].items()


def test_profiles_chain_their_roles_and_give_the_region(cloud, setenv):
    write_profiles(
        "[profile outer]\nrole_arn = b\nsource_profile = inner\nexternal_id = x\n"
        "region = eu-north-1\ns3 =\n  region = nested\n"
        "[profile inner]\nrole_arn = a\nsource_profile = base\n",
        "[base]\naws_access_key_id = base\naws_secret_access_key = hidden\n",
    )
    setenv(PROFILE="outer")
    assert cloud.key_used() == "issued2"
    steps = [(asked["by"], asked["RoleArn"], asked.get("ExternalId")) for asked in cloud.asked]
    assert steps == [("base", "a", None), ("issued1", "b", "x")]
    assert "/eu-north-1/s3/" in cloud.upload["Authorization"]


def test_a_web_identity_is_read_again_for_each_renewal(cloud, setenv):
    setenv(WEB_IDENTITY_TOKEN_FILE="token", ROLE_ARN="arn:role/a")
    cloud.lifetime = 0
    catalog = cloud.catalog()
    for token in ["first+token", "second"]:
        Path("token").write_text(token + "\n")
        assert cloud.key_used_by(catalog) == f"issued{len(cloud.asked)}"
        assert cloud.asked[-1]["WebIdentityToken"] == token


def test_a_container_is_asked_with_its_token(cloud, setenv):
    Path("token").write_text("let me in\n")
    setenv(
        CONTAINER_CREDENTIALS_FULL_URI=f"{cloud.uri}/keys",
        CONTAINER_AUTHORIZATION_TOKEN_FILE="token",
    )
    assert (cloud.key_used(), cloud.upload["x-amz-security-token"]) == ("issued1", "token")
    assert cloud.asked == [{"path": "/keys", "by": "let me in"}]


def test_the_instance_is_asked_last_unless_that_is_turned_off(cloud, setenv):
    with pytest.raises(
        vecberg.InvalidInputError, match=r"no AWS credentials: set s3\.access-key-id"
    ):
        cloud.key_used()
    assert cloud.asked == []
    setenv(EC2_METADATA_DISABLED="false")  # `cloud` stands in for the service
    assert cloud.key_used() == "issued1"
    assert cloud.asked[0]["path"] == ROLES + "worker"


@pytest.mark.parametrize(("refuses", "expected"), [(False, "issued2"), (True, "issued1")])
def test_keys_are_renewed_before_they_expire_and_kept_if_that_fails(
    cloud, setenv, refuses, expected
):
    setenv(CONTAINER_CREDENTIALS_FULL_URI=cloud.uri)
    cloud.lifetime = 4
    catalog = cloud.catalog()
    assert [cloud.key_used_by(catalog) for _ in range(2)] == ["issued1", "issued1"]
    cloud.refuses = refuses
    time.sleep(2)
    assert cloud.key_used_by(catalog) == expected
    assert len(cloud.asked) == 2


def test_a_refusal_shows_no_token(cloud, setenv):
    Path("token").write_text("hidden")
    setenv(WEB_IDENTITY_TOKEN_FILE="token", ROLE_ARN="arn:role/a")
    cloud.refuses = True
    with pytest.raises(vecberg.VecbergError, match=r"arn:role/a .*403 AccessDenied") as raised:
        cloud.key_used()
    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize(
    ("config", "properties", "message"),
    [
        ("", {"s3.access-key-id": "id"}, "both an access key id and its secret"),
        ("", {"s3.profile-name": "typo"}, 'no profile "typo"'),
        ("", {"s3.region": "a/b"}, "not the name of a region"),
        ("", {"s3.signer": "S3V4RestSigner"}, "remote signing"),
        ("[default]\nsso_session = work", {}, "sso_session is not supported"),
        ("[default]\nrole_arn = a\nsource_profile = default", {}, "loop"),
    ],
)
def test_a_mistake_is_named_and_no_other_source_stands_in(
    cloud, setenv, config, properties, message
):
    setenv(CONTAINER_CREDENTIALS_FULL_URI=cloud.uri)
    write_profiles(config)
    with pytest.raises(vecberg.VecbergError, match=message):
        cloud.key_used(**properties)
    assert (cloud.asked, cloud.upload) == ([], None)


def test_a_certificate_must_be_trusted(cloud, setenv):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", "key"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, "-out", "ca"], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("ca", "key")
    cloud.socket = context.wrap_socket(cloud.socket, server_side=True)
    settings = keys("s3", "id") | {"s3.endpoint": cloud.uri.removeprefix("http://")}
    with pytest.raises(vecberg.StorageError, match=r"https://.*certificate"):
        cloud.key_used(**settings)
    setenv(CA_BUNDLE="ca")
    assert cloud.key_used(**settings) == "id"


def test_a_profiles_keys_go_to_its_own_endpoint(cloud, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("https_proxy", cloud.uri)  # which refuses it, were Amazon asked
    Path(".aws").mkdir()
    Path(".aws/config").write_text(
        f"[default]\nendpoint_url = {cloud.uri}\n"
        "aws_access_key_id = local\naws_secret_access_key = hidden\n"
    )
    assert cloud.key_used(**{"s3.retry.num-retries": 0}) == "local"


def test_own_keys_are_renewed_behind_a_catalog_that_vends_none(cloud, catalog, setenv):
    rows = pa.table({"id": [1]})
    stored = catalog.create_table("a.t", rows.schema, properties={"write.data.path": "s3://lake/t"})
    cloud.table = {
        "metadata-location": stored.metadata_location,
        "metadata": json.loads(Path(stored.metadata_location.removeprefix("file://")).read_text()),
        "config": {"s3.region": "eu-west-1"},
    }
    setenv(CONTAINER_CREDENTIALS_FULL_URI=f"{cloud.uri}/keys")
    cloud.lifetime = 0
    table = vecberg.load_catalog(uri=cloud.uri).load_table("a.t")
    for _ in range(2):
        with pytest.raises(vecberg.VecbergError, match="status 403"):
            table.append(rows)
    assert key_id_of(cloud.upload) == f"issued{len(cloud.asked)}" != "issued1"
