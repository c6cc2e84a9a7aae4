"""What every route of the server shares."""

import socket
import time

import pytest


def test_it_starts_without_a_warehouse(serve, warehouse):
    assert serve()("GET", "/healthz")["status"] == "ok"
    assert not warehouse.exists()


def test_unknown_paths_and_methods_are_told_apart(serve):
    server = serve()
    assert server.request("GET", "/nothing").status == 404
    assert server.request("GET", "/a" * 50).status == 404
    reply = server.request("POST", "/healthz", b"{}")
    assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD")
    assert server.request("HEAD", "/health%7A/").status == 200


@pytest.mark.parametrize("path", ["/healthz%00", "/%ff", "/healthz?a=%00", "/healthz?" + "a&" * 40])
def test_a_url_that_is_not_text_is_refused(serve, path):
    assert serve().request("GET", path).status == 400


def test_web_pages_of_other_sites_are_refused(serve):
    server = serve("--allow-host", "search.example")
    for headers, status in [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "Search.Example:443", "Origin": "https://search.example:443"}, 200),
        ({"Origin": server.url}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert server.request("GET", "/healthz", headers=headers).status == status, headers


def test_headers_that_a_proxy_could_read_otherwise_end_the_connection(serve):
    server = serve()
    for headers, status in [
        ("", 400),
        ("Host: localhost\r\nHost: other.example\r\n", 400),
        ("Host: localhost\r\nContent-Length: 0\r\ncontent-length: 5\r\n", 400),
        ("Host: localhost\r\nContent-Length : 5\r\n", 400),
        ("Host: localhost\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n", 400),
        ("Host: localhost\r\nTransfer-Encoding: gzip, chunked\r\n", 400),
        ("Host: localhost\r\nAuthorization: Bearer a\r\nAuthorization: Bearer b\r\n", 400),
        ("Host: localhost\r\nContent-Encoding: gzip\r\nContent-Length: 5\r\n", 415),
    ]:
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
            client.sendall(f"GET /healthz HTTP/1.1\r\n{headers}\r\n".encode())
            with client.makefile("rb") as until_closed:
                assert until_closed.read().split()[1] == b"%d" % status, headers


def test_a_target_that_is_a_whole_url_names_the_host(serve):
    server, ours = serve(), {"Host": "localhost"}
    assert server.request("GET", f"{server.url}/healthz", headers=ours).status == 200
    assert server.request("GET", "http://other.example/healthz", headers=ours).status == 403


def test_a_body_over_the_limit_is_refused_however_it_is_sent(serve):
    server = serve("--max-body", "1K")
    assert server.request("GET", "/healthz", b"x" * 1024).status == 200
    assert server.request("GET", "/healthz", b"x" * 5_000_000).status == 413
    assert server.request("GET", "/healthz", iter([b"x" * 1000] * 2)).status == 413


def test_requests_are_logged_and_counted_without_their_data(serve):
    server = serve()
    server("GET", "/healthz?secret=hunter2", b"hunter2")
    [line] = server.log("request")
    assert (line["route"], line["status"]) == ("/healthz", 200)
    assert "hunter2" not in server.log_text()
    labels = 'method="GET",route="/healthz"'
    metrics = server.metrics()
    assert metrics[f'vecberg_http_requests_total{{{labels},status="200"}}'] == 1
    assert metrics[f'vecberg_http_request_seconds_bucket{{{labels},le="+Inf"}}'] == 1


def test_a_running_request_is_answered_before_it_stops(serve):
    server = serve()
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(
            b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n"
            b"Expect: 100-continue\r\n\r\n"
        )
        assert b" 100 " in client.recv(1000)
        server.process.terminate()
        while not server.log("stopping"):
            time.sleep(0.01)
        client.sendall(b"x")
        assert b" 200 " in client.recv(1000)
    assert server.process.wait(timeout=10) == 0


def test_an_address_that_cannot_be_used_is_explained(cli, serve):
    taken = f"127.0.0.1:{serve().port}"
    assert "already in use" in cli("serve", "--listen", taken, status=1).stderr
    assert "HOST:PORT" in cli("serve", "--listen", "8081", status=1).stderr
