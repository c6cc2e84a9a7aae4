"""Loopback proxies that lose replies and check credentials in front of real servers."""

import http.client
import json
import select
import socket
import socketserver
import threading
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
