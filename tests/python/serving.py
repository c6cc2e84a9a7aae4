"""Runs `vecberg serve` on a free port of loopback."""

import http.client
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


def wait_for(condition, seconds=120):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return value


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, command, *arguments):
        self.log_file = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [command, "serve", "--listen", "127.0.0.1:0", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=self.log_file,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.log_text()
        self.port = int(self.url.rpartition(":")[2])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def request(self, method, path, body=None, headers=None):
        """A body that is a dict or a list is sent as JSON."""
        connection = self.connect()
        try:
            body = json.dumps(body) if isinstance(body, dict | list) else body
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def __call__(self, method, path, body=None, status=200, headers=None):
        """The JSON of a reply that must have that status."""
        reply = self.request(method, path, body, headers)
        assert reply.status == status, reply.body
        return reply.json

    def metrics(self):
        """Each sample's value, by its name and labels as they are printed."""
        lines = self.request("GET", "/metrics").body.decode().splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}

    def log_text(self):
        return Path(self.log_file.name).read_text()

    def log(self, event):
        lines = map(json.loads, self.log_text().splitlines())
        return [line for line in lines if line["event"] == event]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        """Fails unless the server ends cleanly, so that a crash fails the test that caused it."""
        with self.process, self.log_file:
            if self.process.returncode is None:
                self.process.terminate()
                assert self.process.wait(timeout=60) == 0, self.log_text()[-4000:]
