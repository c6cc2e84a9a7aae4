"""Starts and stops the real servers that these tests use. Each listens on loopback only."""

import functools
import getpass
import json
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import botocore.config
import botocore.exceptions
import botocore.session

HOST = "127.0.0.1"
JAVA_SOURCES = Path(__file__).parent / "java"
AVRO = "org.apache.avro:avro:1.12.0"


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def running(command, is_ready, stop=signal.SIGTERM, timeout=180, **options):
    """Runs a server until the block ends. If it does not come up, the failure shows its output."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + timeout
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read()[-4000:]}")
                time.sleep(0.1)
            yield process
        finally:
            process.send_signal(stop)
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@functools.cache
def maven_classpath(*artifacts):
    """The class path of `group:artifact:version[:classifier]` names, with all that they need."""
    project = ElementTree.XML(
        "<project><modelVersion>4.0.0</modelVersion><groupId>vecberg</groupId>"
        "<artifactId>tests</artifactId><version>1</version><dependencies/></project>"
    )
    tags = ["groupId", "artifactId", "version", "classifier"]
    for artifact in artifacts:
        dependency = ElementTree.SubElement(project.find("dependencies"), "dependency")
        for tag, text in zip(tags, artifact.split(":"), strict=False):
            ElementTree.SubElement(dependency, tag).text = text
    with tempfile.TemporaryDirectory() as folder:
        ElementTree.ElementTree(project).write(Path(folder, "pom.xml"))
        command = ["mvn", "-B", "-q", "dependency:build-classpath", "-Dmdep.outputFile=classpath"]
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "classpath").read_text()


def java_command(source, artifacts, *arguments):
    """Runs a single-file program of java/, with the quickest start."""
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", maven_classpath(*artifacts)]
    return ["java", *options, str(JAVA_SOURCES / source), *map(str, arguments)]


class Postgres:
    """A running cluster, whose user needs a password."""

    USER = "vecberg"
    PASSWORD = "s3cret-word"

    def __init__(self, programs, port):
        self.programs, self.port = programs, port
        self.database_count = 0

    def uri(self, database, port=None):
        return f"postgresql://{self.USER}:{self.PASSWORD}@{HOST}:{port or self.port}/{database}"

    def is_ready(self):
        command = [self.programs / "pg_isready", "-q", "-h", HOST, "-p", str(self.port)]
        return subprocess.run(command).returncode == 0

    def sql(self, uri, statement):
        """The rows, one a line."""
        command = [self.programs / "psql", "-XAtq", "-c", statement, uri]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def new_database(self):
        self.database_count += 1
        name = f"test{self.database_count}"
        self.sql(self.uri("postgres"), f"CREATE DATABASE {name}")
        return self.uri(name)


@contextmanager
def postgres():
    found = subprocess.run(["pg_config", "--bindir"], check=True, stdout=subprocess.PIPE, text=True)
    server = Postgres(Path(found.stdout.strip()), free_port())
    owner = "postgres" if getpass.getuser() == "root" else None  # the server refuses to be root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        Path(folder, "password").write_text(server.PASSWORD)
        place = {"cwd": folder, "user": owner}
        create = [server.programs / "initdb", "data", "--no-sync", "--encoding=UTF8", "--no-locale"]
        create += ["--auth=scram-sha-256", "--pwfile=password", f"--username={server.USER}"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **place)
        serve = [
            server.programs / "postgres",
            "-D",
            "data",
            "-h",
            HOST,
            "-p",
            server.port,
            "-k",
            "",
        ]
        with running(serve, server.is_ready, stop=signal.SIGINT, **place):
            yield server


ICEBERG_VERSION = "1.10.0"
REST_SERVER_ARTIFACTS = (
    f"org.apache.iceberg:iceberg-core:{ICEBERG_VERSION}",
    f"org.apache.iceberg:iceberg-core:{ICEBERG_VERSION}:tests",
    "org.apache.hadoop:hadoop-client-api:3.4.1",
    "org.apache.hadoop:hadoop-client-runtime:3.4.1",
    "org.eclipse.jetty:jetty-servlet:11.0.25",
    "org.postgresql:postgresql:42.7.7",
)


@contextmanager
def iceberg_rest(server, database_uri, warehouse):
    """Apache Iceberg's REST server, over its JdbcCatalog `default` in a database of `server`."""
    port = free_port()
    jdbc_uri = f"jdbc:postgresql://{database_uri.rpartition('@')[2]}"
    arguments = [port, warehouse, jdbc_uri, server.USER, server.PASSWORD]
    command = java_command("RestServer.java", REST_SERVER_ARTIFACTS, *arguments)
    with running(command, lambda: accepts(port)):
        yield f"http://{HOST}:{port}"


class ObjectStore:
    """A running S3 server that checks signatures, and Amazon's own client for it."""

    BUCKET = "lake"
    KEY_ID = "vecberg"
    SECRET = "s3cret-key"

    def __init__(self, port):
        self.port = port
        self.properties = {
            "s3.endpoint": f"http://{HOST}:{port}",
            "s3.region": "us-east-1",
            "s3.access-key-id": self.KEY_ID,
            "s3.secret-access-key": self.SECRET,
        }
        self.client = botocore.session.Session().create_client(
            "s3",
            "us-east-1",
            endpoint_url=self.properties["s3.endpoint"],
            aws_access_key_id=self.KEY_ID,
            aws_secret_access_key=self.SECRET,
            config=botocore.config.Config(proxies={}),
        )

    def is_ready(self):
        if not accepts(self.port):
            return False
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=self.BUCKET)
            return self.client.put_object(Bucket=self.BUCKET, Key="ready", Body=b"yes")
        except botocore.exceptions.ClientError:
            return False

    def keys(self, location):
        prefix = location.removeprefix(f"s3://{self.BUCKET}/")
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.BUCKET, Prefix=prefix
        )
        return {entry["Key"] for page in pages for entry in page.get("Contents", [])}


@contextmanager
def seaweedfs():
    server = ObjectStore(free_port())
    keys = {"accessKey": server.KEY_ID, "secretKey": server.SECRET}
    user = {"name": "tests", "credentials": [keys], "actions": ["Admin"]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "users.json").write_text(json.dumps({"identities": [user]}))
        command = ["weed", "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}"]
        command += [
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
        ]
        command += ["-volume.max=100", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
        command += [
            "-s3",
            "-s3.config=users.json",
            "-s3.domainName=localhost",
            "-s3.port.iceberg=0",
        ]
        command += [f"-s3.port={server.port}", f"-s3.port.grpc={free_port()}"]
        for part in ["master", "volume", "filer"]:
            command += [f"-{part}.port={free_port()}", f"-{part}.port.grpc={free_port()}"]
        with running(command, server.is_ready, stop=signal.SIGKILL, cwd=folder):
            yield server
