"""Real Spark, with Iceberg's runtime, on a SQLite catalog that Vecberg shares."""

import os
import sys
from contextlib import contextmanager

import servers

CATALOG = "lake"
ARTIFACTS = (
    f"org.apache.iceberg:iceberg-spark-runtime-4.0_2.13:{servers.ICEBERG_VERSION}",
    "org.xerial:sqlite-jdbc:3.50.3.0",
)
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


@contextmanager
def _session(settings):
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    common = {
        "spark.driver.host": servers.HOST,
        "spark.driver.extraJavaOptions": QUICK_START,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
    }
    session = SparkSession.builder.config(map=common | settings).getOrCreate()
    gateway = session.sparkContext._gateway
    try:
        yield session
    finally:
        session.stop()
        gateway.shutdown()
        gateway.proc.stdin.close()  # at which the JVM ends
        gateway.proc.wait(60)
        SparkContext._gateway = SparkContext._jvm = None  # so that another can start


@contextmanager
def spark_session(folder):
    """Its default catalog is `folder`/catalog.db, with the tables beside it."""
    catalog = f"spark.sql.catalog.{CATALOG}"
    settings = {
        "spark.master": "local[2]",
        "spark.driver.extraClassPath": servers.maven_classpath(*ARTIFACTS),
        "spark.sql.extensions": EXTENSIONS,
        "spark.sql.defaultCatalog": CATALOG,
        "spark.sql.warehouse.dir": str(folder / "unused"),
        catalog: "org.apache.iceberg.spark.SparkCatalog",
        f"{catalog}.type": "jdbc",
        f"{catalog}.uri": f"jdbc:sqlite:{folder}/catalog.db",
        f"{catalog}.warehouse": f"file:{folder}",
        f"{catalog}.cache-enabled": "false",
    }
    with _session(settings) as session:
        session.sql("CREATE NAMESPACE t")
        yield session


@contextmanager
def spark_cluster(folder):
    """Two executors, each a process of its own."""
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_SCALA_VERSION"] = "2.13"
    os.environ["SPARK_LOCAL_HOSTNAME"] = servers.HOST
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.executor.extraJavaOptions": QUICK_START,
        "spark.sql.warehouse.dir": str(folder / "unused"),
    }
    with _session(settings) as session:
        yield session
