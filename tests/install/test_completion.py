"""Completion in real shells, set up as docs/install.md says and typed at a terminal."""

import os
import pty
import re
import select
import subprocess

import pytest
from jobs import documented
from machines import PATH, ROOT

SHELLS = {
    "bash": ["bash", "--norc", "-i"],
    "zsh": ["zsh", "--no-rcs", "--emacs", "-i"],
    "fish": ["fish", "--no-config", "-i"],
}

# What is typed before a tab, and the last word that the command then gets.
CASES = {
    "sea": "search",
    "index st": "status",
    "scan --form": "--format",
    "scan --format=c": "--format=csv",
    "--warehouse ~/lake scan sh": "shop.items",
    "--warehouse=lake scan shop.items --where 'id = 7' --select id,te": "id,tenant",
    "--warehouse lake scan shop.items --select pr": "price: $(net) 'x'",
    "append shop.items ro": "rows.csv",
    "append shop.items --vectors emb=ro": "emb=rows.csv",
}


class Terminal:
    def __init__(self, command, home):
        self.screen, other_end = pty.openpty()
        path = f"{ROOT}/build/cli:{PATH}"
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=home,
            env={"HOME": str(home), "PATH": path, "TERM": "xterm"},
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
        )
        os.close(other_end)

    def last_word(self, keys):
        """Types a line, but then has the shell print its words rather than run it."""
        os.write(self.screen, f"{keys}\x01printf '<%s>' \x05; printf '%s\\n' =end=\n".encode())
        shown = ""
        while not (found := re.search(r"<([^<]*)>=end=", shown)):
            assert select.select([self.screen], [], [], 60)[0], shown
            shown += os.read(self.screen, 4096).decode(errors="replace")
        return found[1]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_completes_the_word(machine, shell):
    (machine.home / "rows.csv").write_text("id,tenant,price: $(net) 'x'\n1,acme,2\n")
    machine(f"{ROOT}/build/cli/vecberg create shop.items --from rows.csv --warehouse lake")
    lines = documented("Completion and the man page").splitlines()
    (setup,) = [line.split("#")[0] for line in lines if f"completion {shell}" in line]
    if shell == "zsh":
        setup = f"unsetopt equals; autoload compinit; compinit -u; {setup}"

    terminal = Terminal(SHELLS[shell], machine.home)
    try:
        os.write(terminal.screen, f"{setup}\n".encode())
        assert {typed: terminal.last_word(f"vecberg {typed}\t") for typed in CASES} == CASES
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.screen)
