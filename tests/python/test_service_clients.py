"""Clients that are slow hold neither the server's connections nor its memory for long."""

import contextlib
import select
import socket
import time

import pyarrow as pa
import pytest
from serving import wait_for

SCAN = "/v1/tables/a.b/scan"
LARGE_BODY = b"{" + b" " * 200_000 + b'"limit": 0}'


@pytest.fixture
def wide_rows(catalog):
    """A scan gives 20 MB, which is more than the sockets between the two sides take."""
    catalog.create_table("a.b", rows=pa.table({"text": ["x" * 20_000] * 1000}))


@pytest.fixture
def client():
    """Opens a connection, and sends some bytes."""
    with contextlib.ExitStack() as sockets:

        def client(server, sent=b""):
            opened = sockets.enter_context(socket.socket())
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            opened.settimeout(60)
            opened.connect(("127.0.0.1", server.port))
            opened.sendall(sent)
            return opened

        yield client


def head_of_scan(length, more=""):
    lines = f"POST {SCAN} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n"
    return lines.encode()


def leave_reply_unread(client, server, more=""):
    reader = client(server, head_of_scan(2, more) + b"{}")
    assert b" 200 " in reader.recv(100)
    return reader


def buffered(server):
    return server.metrics().get("vecberg_http_buffered_bytes", 0)


def is_closed(connection):
    with contextlib.suppress(ConnectionError):
        return select.select([connection], [], [], 0)[0] and not connection.recv(1)
    return True


@pytest.mark.parametrize("start", [b"GET /healthz HTTP/1.1\r\nSlow: ", head_of_scan(100_000)])
def test_a_client_that_trickles_is_dropped(serve, client, start):
    trickling = client(serve("--client-timeout", 0.3), start)

    def is_dropped():
        with contextlib.suppress(ConnectionError):
            trickling.sendall(b" ")
        return is_closed(trickling)

    wait_for(is_dropped, seconds=20)


def test_a_client_that_keeps_asking_keeps_its_connection(serve):
    with contextlib.closing(serve("--client-timeout", 1).connect()) as connection:
        for _ in range(15):
            connection.request("GET", "/healthz")
            assert b"ok" in connection.getresponse().read()
            time.sleep(0.1)


def test_a_reply_that_is_not_read_is_given_up(wide_rows, serve, client):
    server = serve("--client-timeout", 1)
    leave_reply_unread(client, server)
    wait_for(lambda: buffered(server) == 0, seconds=20)
    assert server.metrics()['vecberg_http_dropped_connections_total{reason="timeout"}'] >= 1


def test_idle_connections_make_room_for_new_ones(serve, client):
    server = serve("--max-connections", 4)
    idle = [client(server, b"GET /he") for _ in range(50)]
    server("GET", "/healthz")
    wait_for(lambda: [bool(is_closed(each)) for each in idle] == [True] * 47 + [False] * 3, 20)


def test_unsent_replies_and_unfinished_bodies_share_one_limit(wide_rows, serve, client):
    server = serve("--max-buffered", 20_100_000)
    reader = leave_reply_unread(client, server)
    assert buffered(server) > 20_000_000
    server("POST", SCAN, {"limit": 100}, status=429)
    server("POST", SCAN, LARGE_BODY, status=429)
    assert server("POST", SCAN, {"limit": 1})["rows"]
    reader.close()
    wait_for(lambda: buffered(server) == 0)

    sender = client(server, head_of_scan(len(LARGE_BODY)) + LARGE_BODY[:-1])
    wait_for(lambda: buffered(server) == len(LARGE_BODY) - 1)
    server("POST", SCAN, {}, status=429)
    sender.sendall(LARGE_BODY[-1:])
    assert b" 200 " in sender.recv(100)
    assert len(server("POST", SCAN, {})["rows"]) == 1000


def test_a_reply_that_could_never_fit_is_too_large(wide_rows, serve):
    serve("--max-buffered", "1M")("POST", SCAN, {}, status=413)


def test_a_slow_client_counts_against_its_token(wide_rows, cli, serve, client, tmp_path):
    secret = cli("token", "add", "one", "--table", "*").stdout.strip()
    tokens = tmp_path / "tokens.json"
    tokens.write_text(tokens.read_text().replace('"name"', '"concurrency": 1, "name"'))
    server, headers = serve("--tokens", tokens), {"Authorization": f"Bearer {secret}"}
    reader = leave_reply_unread(client, server, f"Authorization: Bearer {secret}\r\n")
    server("GET", "/v1/tables", headers=headers, status=429)
    reader.close()
    wait_for(lambda: server.request("GET", "/v1/tables", headers=headers).status == 200)
    for _ in range(20):
        server("GET", "/v1/tables", headers=headers)
