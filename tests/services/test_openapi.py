"""Schemathesis, with requests that fit the OpenAPI document and requests that do not."""

import subprocess
import sys
from pathlib import Path

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
)


def test_replies_match_the_document_and_none_is_a_server_error(items, serve):
    items.create_index()
    server = serve("--upkeep-interval", 0)
    Path("schemathesis.toml").write_text('[parameters]\n"path.table" = "shop.items"\n')
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["--checks", ",".join(CHECKS), "--phases", "examples,coverage,fuzzing"]
    command += ["--max-examples", "15", "--seed", "1", "--generation-database", "none"]
    command += ["--suppress-health-check", "all"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]

    answered = {line.get("route") for line in server.log("request") if line["status"] < 300}
    assert answered >= set(server("GET", "/openapi.json")["paths"])
