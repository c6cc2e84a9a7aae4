"""Loopback proxies that lose replies and check credentials in front of real servers."""

import http.client
import json
import select
import socket
import socketserver
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from servers import HOST


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def is_commit(self):
        return self.method == "POST" and "/tables/" in self.path


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        reply = self.server.intercept(request)
        if reply is None:
            return
        status, document = reply
        text = document if isinstance(document, bytes) else json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


class RestProxy(ThreadingHTTPServer):
    """`intercept` gives a status and a document, or None to hang up. It starts as `forward`."""

    def __init__(self, target):
        super().__init__((HOST, 0), _Handler)
        self.target = urlsplit(target).netloc
        self.uri = f"http://{HOST}:{self.server_port}"
        self.requests = []
        self.intercept = self.forward

    def forward(self, request):
        with closing(http.client.HTTPConnection(self.target)) as connection:
            headers = {"Content-Type": "application/json"}
            connection.request(request.method, request.path, request.body, headers)
            response = connection.getresponse()
            text = response.read()
            return response.status, json.loads(text) if text else b""

    def on_next_commit(self, intercept):
        def once(request):
            if not request.is_commit:
                return self.forward(request)
            self.intercept = self.forward
            return intercept(request)

        self.intercept = once


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection((HOST, self.server.target_port)) as upstream:
            while True:
                source = select.select([self.request, upstream], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is upstream:
                    self.request.sendall(data)
                elif self.server.cut_at and self.server.cut_at in data:
                    self.server.cut_at = None
                    if self.server.delivers:
                        upstream.sendall(data)
                        upstream.recv(65536)
                    return
                else:
                    upstream.sendall(data)


class CuttingProxy(socketserver.ThreadingTCPServer):
    """Hangs up on the next message that holds `cut_at`, after passing it on if `delivers`."""

    daemon_threads = True

    def __init__(self, target_port):
        super().__init__((HOST, 0), _Relay)
        self.target_port, self.port = target_port, self.server_address[1]
        self.cut_at, self.delivers = None, True


class _StoreHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        fault = self.server.choose_fault(request)
        start = time.monotonic()
        time.sleep(self.server.delay)
        if fault in (403, 503):
            code = "AccessDenied" if fault == 403 else "SlowDown"
            body = f"<Error><Code>{code}</Code><Message>{self.headers}</Message></Error>".encode()
            status, headers = fault, {"Content-Length": len(body)}
        elif fault != "lost request":
            status, headers, body = self.server.forward(request)
        self.server.log.append(Exchange(request, fault, start, time.monotonic(), len(body)))
        self.close_connection = isinstance(fault, str)
        if fault in ("lost request", "lost reply"):
            return
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if fault == "cut body" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@dataclass
class Exchange:
    request: Request
    fault: object
    start: float
    end: float
    reply_size: int


class StoreProxy(ThreadingHTTPServer):
    """Stands before an S3 server. `choose_fault` gives None, 403 or one of FAULTS for a request."""

    FAULTS = (503, "lost request", "lost reply", "cut body")
    request_queue_size = 128

    def __init__(self, target_port, delay=0):
        super().__init__((HOST, 0), _StoreHandler)
        self.target_port, self.delay = target_port, delay
        self.uri = f"http://{HOST}:{self.server_port}"
        self.log = []
        self.choose_fault = lambda request: None

    def forward(self, request):
        with closing(http.client.HTTPConnection(HOST, self.target_port)) as connection:
            connection.request(request.method, request.path, request.body, dict(request.headers))
            response = connection.getresponse()
            body, headers = response.read(), dict(response.headers)
            if headers.pop("Transfer-Encoding", None):
                headers["Content-Length"] = len(body)
            return response.status, headers, body

    def handle_error(self, *_):
        """A client that gives up closes its other connections."""

    def waves(self):
        """The longest chain of requests in which each began after the one before had ended."""
        count, end = 0, 0
        for exchange in sorted(self.log, key=lambda exchange: exchange.end):
            if exchange.start >= end:
                count, end = count + 1, exchange.end
        return count
