"""Runs the fenced blocks of the manual. CONTRIBUTING.md tells what their fences may say."""

import contextlib
import io
import json
import os
import re
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import manual_shop
import yaml
from serving import Server

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
MARKS = {"by", "empty", "fails", "file", "needs", "output"}

FENCED = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
SERVE = re.compile(r"^vecberg serve\b((?:.*\\\n)*.*)\n", re.MULTILINE)
LOOPBACK = re.compile(r"(?:localhost|127\.0\.0\.1):\d+")
SERVER_ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1):8081")
RECENT_TIME = "2026-12-22T09:00Z"
C_FRAGMENT = """#include <stdio.h>
#include <vecberg/vecberg.h>
void fragment(vb_catalog *catalog, vb_table *table, vb_error *error) {{
{}
}}
"""


@dataclass
class Block:
    page: str
    line: int
    language: str
    marks: dict
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def needs(self):
        return set(self.marks["needs"].split(",")) if "needs" in self.marks else set()


def blocks(page):
    text = (ROOT / page).read_text()
    for match in FENCED.finditer(text):
        language, *words = match[2].split() or [""]
        marks = {name: value for name, _, value in (word.partition("=") for word in words)}
        line = text.count("\n", 0, match.start()) + 1
        yield Block(page, line, language, marks, textwrap.dedent(match[3]))


def pages_needing(*services):
    return [page for page in PAGES if any(block.needs & {*services} for block in blocks(page))]


def run(page, cli, services=(), stand_ins=None, names=None):
    """Runs a page in the working folder, but for the blocks that need other services.

    `stand_ins` replace text in the blocks, and `names` are given to their Python.
    """
    with contextlib.closing(Reader(cli, stand_ins or {}, names or {})) as reader:
        for block in blocks(page):
            if block.needs <= set(services):
                try:
                    reader.follow(block)
                except Exception as error:
                    error.add_note(f"in the block at {block}")
                    raise


class Reader:
    """Someone who types the blocks of one page, in order."""

    def __init__(self, cli, stand_ins, names):
        self.cli, self.stand_ins = cli, stand_ins
        folders = [Path(cli.path).parent, Path(sys.executable).parent, os.environ["PATH"]]
        self.environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
        self.names = manual_shop.open_shop() | names
        self.server = None
        self.output = ""
        Path("examples").symlink_to(ROOT / "examples")

    def close(self):
        if self.server:
            self.server.close()
            self.server = None

    def follow(self, block):
        assert block.marks.keys() <= MARKS, f"a fence may say only {sorted(MARKS)}"
        if "empty" in block.marks:
            self.names["catalog"].purge_table("shop.items")
        if "by" in block.marks:
            check_run_by(block)
        elif "output" in block.marks:
            check_output(block, self.output)
        elif "file" in block.marks:
            Path(block.marks["file"]).write_text(self.localize(block.code))
        elif block.language == "sh":
            self.output = self.run_commands(block)
        elif block.language == "python":
            self.output = self.run_python(block)
        else:
            assert block.language in CHECKS, f"nothing runs a block of {block.language!r}"
            CHECKS[block.language](block.code)

    def localize(self, code):
        """Points the code at this test's servers, and lets it reach no other port."""
        stand_ins = self.stand_ins | {RECENT_TIME: datetime.now(UTC).isoformat()}
        if self.server:
            address = f"127.0.0.1:{self.server.port}"
            stand_ins |= dict.fromkeys(SERVER_ADDRESS.findall(code), address)
        pattern = re.compile("|".join(map(re.escape, stand_ins)))
        assert not LOOPBACK.search(pattern.sub("", code)), "this test runs no server at that port"
        return pattern.sub(lambda match: stand_ins[match[0]], code)

    def run_commands(self, block):
        first, *rest = SERVE.split(block.code)
        output = self.run_shell(first, int(block.marks.get("fails", 0)))
        for arguments, after in zip(rest[::2], rest[1::2], strict=True):
            self.serve(arguments)
            output += self.run_shell(after)
        return output

    def serve(self, arguments):
        """The server gets a free port, and stays until the next one or the end of the page."""
        self.close()
        arguments = re.sub(r"\\\n|--listen \S+| &(?= |$)| #.*", "", arguments)
        self.server = Server(self.cli.path, *shlex.split(self.localize(arguments)))

    def run_shell(self, code, status=0):
        script = f"trap 'env -0 >.environment' EXIT\n{self.localize(code)}"
        result = subprocess.run(
            ["bash", "-aeu", "-o", "pipefail", "-c", script],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        output = result.stdout + result.stderr
        assert result.returncode == status, output
        assert "curl " not in code or '{"error"' not in output, output
        variables = Path(".environment").read_text().split("\0")[:-1]
        self.environment = dict(variable.split("=", 1) for variable in variables)
        return output

    def run_python(self, block):
        code = compile("\n" * block.line + self.localize(block.code), ROOT / block.page, "exec")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(code, self.names)
        return output.getvalue()


def check_run_by(block):
    """The file that is named must read the page, or hold each of the block's commands."""
    runner = (ROOT / block.marks["by"]).read_text()
    if Path(block.page).name not in runner:
        for line in block.code.splitlines():
            command = line.partition(" #")[0].strip()
            assert command in runner, f"{block.marks['by']} does not run {command!r}"


def shape(value):
    if isinstance(value, dict):
        return {key: shape(member) for key, member in value.items()}
    return shape(value[0]) if value and isinstance(value, list) and value[0] else None


def check_output(block, output):
    """JSON must have the same members, and text the same words. Numbers may differ."""
    if block.language == "json":
        printed, _ = json.JSONDecoder().raw_decode(output[output.index("{") :])
        assert shape(json.loads(block.code)) == shape(printed)
    else:
        shown, printed = (
            " ".join(re.sub(r"-?\d[\d.e+-]*", "0", text).split()) for text in (block.code, output)
        )
        assert shown in printed, output


def compile_c(code):
    command = ["cc", "-std=c11", "-Wall", "-Wno-unused", "-Werror", f"-I{ROOT}/include"]
    source = code if "#include" in code else C_FRAGMENT.format(code)
    subprocess.run([*command, "-fsyntax-only", "-xc", "-"], input=source, text=True, check=True)


def check_text(code):
    command = re.search(r"^(\$|vecberg|make|pip|python|curl|import|sudo) .*", code, re.MULTILINE)
    assert not command, f"{command[0]!r} is a command: fence it as one"


CHECKS = {"c": compile_c, "json": json.loads, "text": check_text, "yaml": yaml.safe_load}
