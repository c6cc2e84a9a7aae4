"""Apache Kafka in KRaft mode, as one process on loopback."""

import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka.admin import AdminClient, NewTopic
from servers import HOST, accepts, free_port, maven_classpath, running

VERSION = "4.0.0"
CLUSTER_ID = "dmVjYmVyZy10ZXN0cy0wMQ"


class Kafka:
    USER = "vecberg"
    PASSWORD = "s3cret-word"

    def __init__(self):
        self.port = free_port()
        self.brokers = f"{HOST}:{self.port}"
        self.sasl_brokers = f"{HOST}:{free_port()}"  # over TLS
        self.certificate = None
        self.admin = None

    def make_key(self, folder):
        """A file with the key and its certificate, as Kafka takes them."""
        key, self.certificate = Path(folder, "key.pem"), Path(folder, "certificate.pem")
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        files = ["-keyout", key, "-out", self.certificate]
        name = ["-addext", f"subjectAltName=IP:{HOST}"]
        subprocess.run([*make.split(), *files, *name], check=True, capture_output=True)
        key.write_text(key.read_text() + self.certificate.read_text())
        return key

    def settings(self, folder):
        controller = f"{HOST}:{free_port()}"
        listeners = f"PLAINTEXT://{self.brokers},SASL_SSL://{self.sasl_brokers}"
        login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
        return {
            "node.id": 1,
            "process.roles": "broker,controller",
            "log.dirs": f"{folder}/log",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.make_key(folder),
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{login} user_{self.USER}="{self.PASSWORD}";'
            ),
            "auto.create.topics.enable": "false",
            "broker.session.timeout.ms": 120_000,  # a busy machine must not fence the only broker
            "log.cleaner.enable": "false",
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
        }

    def create_topic(self, name, partitions):
        self.admin.create_topics([NewTopic(name, partitions)])[name].result(120)


@contextmanager
def kafka(*java_options):
    server = Kafka()
    java = ["java", "-XX:+UseSerialGC", "-Xmx1g", *java_options]
    java += ["-cp", maven_classpath(f"org.apache.kafka:kafka_2.13:{VERSION}")]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "server.properties")
        path.write_text(
            "".join(f"{key}={value}\n" for key, value in server.settings(folder).items())
        )
        prepare = [*java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", path]
        subprocess.run(prepare, check=True, stdout=subprocess.DEVNULL, cwd=folder)
        serve = [*java, "kafka.Kafka", path]
        with running(serve, lambda: accepts(server.port), stop=signal.SIGKILL, cwd=folder):
            server.admin = AdminClient({"bootstrap.servers": server.brokers, "log_level": 2})
            try:
                yield server
            finally:
                server.admin = None
