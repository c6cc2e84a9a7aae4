"""Real Spark, with Iceberg's runtime, on a SQLite catalog that Vecberg shares."""

from contextlib import contextmanager

import servers

CATALOG = "lake"
ARTIFACTS = (
    f"org.apache.iceberg:iceberg-spark-runtime-4.0_2.13:{servers.ICEBERG_VERSION}",
    "org.xerial:sqlite-jdbc:3.50.3.0",
)
EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


@contextmanager
def spark_session(folder):
    """Its default catalog is `folder`/catalog.db, with the tables beside it."""
    from pyspark.sql import SparkSession

    catalog = f"spark.sql.catalog.{CATALOG}"
    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": servers.HOST,
        "spark.driver.extraClassPath": servers.maven_classpath(*ARTIFACTS),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": EXTENSIONS,
        "spark.sql.defaultCatalog": CATALOG,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.warehouse.dir": str(folder / "unused"),
        catalog: "org.apache.iceberg.spark.SparkCatalog",
        f"{catalog}.type": "jdbc",
        f"{catalog}.uri": f"jdbc:sqlite:{folder}/catalog.db",
        f"{catalog}.warehouse": f"file:{folder}",
        f"{catalog}.cache-enabled": "false",
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    gateway = session.sparkContext._gateway
    try:
        session.sql("CREATE NAMESPACE t")
        yield session
    finally:
        session.stop()
        gateway.shutdown()
        gateway.proc.stdin.close()  # at which the JVM ends
        gateway.proc.wait(60)
