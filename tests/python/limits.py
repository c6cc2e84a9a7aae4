"""Ties each row of docs/limits.md to the constant that sets it, and to a test."""

import os
import re
import resource
import signal
import traceback
from dataclasses import dataclass
from pathlib import Path

import pytest

import vecberg

ROOT = Path(__file__).parents[2]
UNITS = {"": 1, "bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "s": 1, "day": 86400}
MIB = 2**20


def number(text):
    """Of a cell such as `256 MiB`, `2²⁴` or `128 (--max-waiting)`, or of a difference."""
    first, _, less = text.partition(" (")[0].partition(" \N{MINUS SIGN} ")
    digits, power, unit = re.fullmatch(r"([0-9,]+)([⁰¹²³⁴⁵⁶⁷⁸⁹]*) ?(\w*)", first).groups()
    exponent = int(power.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")) or 1)
    return int(digits.replace(",", "")) ** exponent * UNITS[unit] - (number(less) if less else 0)


def _read_table():
    lines = (ROOT / "docs/limits.md").read_text().partition("\n## ")[0].splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("| ")][1:]
    return {f"{where}: {what}": number(cell) for where, what, cell in rows}


TABLE = _read_table()


@dataclass
class Tie:
    row: str
    folder: str
    expression: str  # in the constants of that folder or file


TIES = []


def tie(start, source):
    """The limit in the row that starts so. `source` is a folder and a C expression."""
    (row,) = [row for row in TABLE if row == start] or [r for r in TABLE if r.startswith(start)]
    TIES.append(Tie(row, *source.split(" ", 1)))
    return TABLE[row]


def limit(start, source):
    """Gives a test that limit, as its argument `limit`."""
    return pytest.mark.parametrize("limit", [tie(start, source)], ids=["capped memory"])


def _data_size():
    return int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def capped(call, memory=128 * MIB, seconds=3):
    """Calls it in a child with two cores, that much more memory, and that much CPU time."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
            resource.setrlimit(resource.RLIMIT_DATA, (_data_size() + memory,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)
            signal.alarm(40 * seconds)
            call()
        except BaseException:
            os.write(writer, traceback.format_exc()[-3000:].encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        failure = pipe.read()
    assert os.waitpid(child, 0)[1] == 0, "it crashed, or ran out of time"
    assert not failure, failure


def refused(call, message, **caps):
    """Under the caps, the call fails with an error that has `message`."""

    def check():
        with pytest.raises(vecberg.VecbergError, match=re.escape(message)):
            call()

    capped(check, **caps)


def at_most(limit, call, message, **caps):
    """Under the caps, `call(limit)` works and `call(limit + 1)` is refused."""
    capped(lambda: call(limit), **caps)
    refused(lambda: call(limit + 1), message, **caps)


def sparse_file(name, start, size, end=b""):
    """Has `size` zeros between `start` and `end`, which take no room."""
    with open(name, "wb") as file:
        file.write(start)
        file.truncate(len(start) + size)
        file.seek(0, os.SEEK_END)
        file.write(end)
    return name


def varint(value):
    """Zigzag, as in Avro and Thrift."""
    value, out = 2 * value, bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])
