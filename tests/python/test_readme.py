"""The README's first screen works as it is written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import vecberg

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def test_its_program_and_then_its_commands_run(cli):
    path = f"{Path(cli.path).parent}:{os.environ['PATH']}"
    for language, code in BLOCKS:
        if not code.startswith("make"):
            shell = [sys.executable] if language == "python" else ["sh", "-e"]
            subprocess.run([*shell, "-c", code], check=True, env=os.environ | {"PATH": path})
    items = vecberg.load_catalog().load_table("shop.items")
    assert items.scan(row_filter="id IN (7, 42)").to_arrow()["tenant"].to_pylist() == ["acme"]


def test_every_link_of_the_manual_leads_to_a_file():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
