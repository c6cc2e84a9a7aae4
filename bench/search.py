"""Search speed, build time and index size of Vecberg beside its peers.

Every system gets its fastest index, at the least effort that reaches the recall. The systems then
take turns, and the median of the rounds is reported: as Markdown on standard output, and as JSON.
"""

import argparse
import importlib
import json
import platform
import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import datasets
from system import FINALISTS, System
from system_vecberg import Vecberg
from tuning import Contender, Tuner

PEERS = ("Faiss", "Scann", "Hnswlib")  # each is a class of the module system_<name>
SLOW_BUILD_SECONDS = 120  # a slower peer's build is not repeated, but taken from the cache
EXACT_SINGLE_QUERIES = 50


@dataclass(frozen=True)
class Scenario:
    batch: bool
    recall: float | None = 0.95  # None: exact search
    k: int = 10
    threads: int = 1
    untouched: bool = False  # Vecberg at its defaults, against peers that are still tuned

    def __str__(self) -> str:
        parts = [
            "batch" if self.batch else "single",
            f"recall@{self.k} {self.recall}" if self.recall else "exact",
            f"{self.threads} threads" if self.threads > 1 else "",
            "Vecberg's defaults" if self.untouched else "",
        ]
        return "Queries/s: " + ", ".join(filter(None, parts))


def both_modes(**options) -> list[Scenario]:
    return [Scenario(batch, **options) for batch in (False, True)]


QUICK = [*both_modes(), *both_modes(untouched=True), *both_modes(recall=None)]
FULL = [*QUICK, *both_modes(recall=0.99), *both_modes(k=100), Scenario(batch=True, threads=2)]


class Entrant:
    """A system with its candidate indexes for one set."""

    def __init__(self, system: System, data: datasets.Dataset, quick: bool) -> None:
        self.system = system
        self.is_peer = not isinstance(system, Vecberg)
        self.indexes = system.indexes(quick)
        cache = datasets.CACHE / f"{data.name}-{data.metric}-{system.name}-{system.version}.json"
        self.tuner = Tuner(cache if self.is_peer else None)

    def finalists(self, scenario: Scenario) -> list[Contender]:
        if scenario.recall is None:
            exact = self.system.exact()
            return [Contender(*exact)] if exact else []
        ranked = self.tuner.ranked(self.indexes, scenario.k, scenario.recall, scenario.batch)
        if scenario.untouched and not self.is_peer:
            return [Contender(self.indexes[0], {})]
        return ranked[:FINALISTS]


@dataclass(frozen=True)
class Result:
    value: float
    contender: Contender
    recall: float | None = None


Row = dict[str, Result]  # by the name of the system; one that cannot reach the recall is absent


def race(entrants: list[Entrant], scenario: Scenario, rounds: int) -> Row:
    exact = scenario.recall is None
    count = EXACT_SINGLE_QUERIES if exact and not scenario.batch else datasets.QUERY_COUNT
    lanes = [(each.system.name, one, []) for each in entrants for one in each.finalists(scenario)]
    for _ in range(1 + rounds):  # the first warms up
        for _, contender, speeds in lanes:
            cost = contender.run(scenario.k, scenario.threads, scenario.batch, count)
            speeds.append(count / cost.seconds)

    row: Row = {}
    for name, contender, speeds in lanes:
        speed = statistics.median(speeds[1:])
        if name not in row or speed > row[name].value:
            recall = None if exact else contender.recall(scenario.k, scenario.batch)
            row[name] = Result(speed, contender, recall)
    return row


def build_times(entrants: list[Entrant], winners: Row, rounds: int) -> Row:
    """Of the index with which each system searched fastest."""
    seconds: dict[str, list[float]] = {name: [] for name in winners}
    for _ in range(rounds):
        for entrant in entrants:
            if winner := winners.get(entrant.system.name):
                cost = entrant.tuner.build_cost(winner.contender.index)
                if not entrant.is_peer or cost.cpu_seconds < SLOW_BUILD_SECONDS:
                    cost = winner.contender.index.build()
                seconds[entrant.system.name].append(cost.seconds)
    return {
        name: Result(statistics.median(seconds[name]), winner.contender)
        for name, winner in winners.items()
    }


def import_peers(names: list[str]) -> list[type[System]]:
    peers = []
    for name in names:
        try:
            peers.append(getattr(importlib.import_module(f"system_{name.lower()}"), name))
        except ImportError as error:
            print(f"{name} is not measured: {error}\n")
    return peers


def measure(data: datasets.Dataset, peers: list[type[System]], quick: bool) -> dict:
    entrants = [Entrant(system(data), data, quick) for system in (Vecberg, *peers)]
    rows: dict[str, Row] = {}
    for scenario in QUICK if quick else FULL:
        print(f"{data.name}: {scenario}", file=sys.stderr)
        rows[str(scenario)] = race(entrants, scenario, rounds=3 if quick else 7)

    winners = rows[str(Scenario(batch=False))]
    rows["Build, seconds"] = build_times(entrants, winners, rounds=1 if quick else 3)
    rows["Index, % of the raw vectors (no copy of them counted)"] = {
        name: Result(100 * winner.contender.index.size() / data.base.nbytes, winner.contender)
        for name, winner in winners.items()
    }
    return {
        "set": data.name,
        "shape": data.base.shape,
        "metric": data.metric,
        "systems": {entrant.system.name: entrant.system.version for entrant in entrants},
        "measures": {title: plain(row) for title, row in rows.items()},
    }


def plain(row: Row) -> dict:
    return {
        name: {"value": result.value, "recall": result.recall, "index": str(result.contender)}
        for name, result in row.items()
    }


def markdown(report: dict) -> str:
    def cell(result: dict | None) -> str:
        if result is None:
            return "none"
        value = f"{result['value']:,.{0 if result['value'] >= 100 else 1}f}"
        return value if result["recall"] is None else f"{value} ({result['recall']:.3f})"

    def ratio(ours: dict | None, theirs: dict | None) -> str:
        return f"{ours['value'] / theirs['value']:.2f}" if ours and theirs else ""

    us, *peers = report["systems"]
    titles = ["Measure (recall)", f"{us} {report['systems'][us]}"]
    for peer in peers:
        titles += [f"{peer} {report['systems'][peer]}", f"{us} / {peer}", f"{peer}'s index"]
    table = [titles, ["---"] * len(titles)]
    for title, row in report["measures"].items():
        table.append([title, cell(row.get(us))])
        for theirs in map(row.get, peers):
            table[-1] += [cell(theirs), ratio(row.get(us), theirs), (theirs or {}).get("index", "")]

    heading = "### {set}: {shape[0]:,} x {shape[1]}, {metric}".format(**report)
    return "\n".join([heading, "", *(f"| {' | '.join(cells)} |" for cells in table), ""])


def processor() -> str:
    text = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", text, re.MULTILINE)
    sets = [name for name in ("avx2", "avx512_vnni", "asimd") if name in text.split()]
    return f"{model[1] if model else platform.machine()} ({', '.join(sets)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=datasets.SETS, default=datasets.REAL_SETS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--quick", action="store_true", help="fewer indexes, measures and rounds")
    parser.add_argument("--json", type=Path, default=Path("build/bench-search.json"))
    arguments = parser.parse_args()

    results = {"processor": processor(), "quick": arguments.quick, "sets": []}
    print(f"Processor: {results['processor']}\n")
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    peers = import_peers(arguments.peers)
    for name in arguments.sets:
        report = measure(datasets.load(name), peers, arguments.quick)
        print(markdown(report), flush=True)
        results["sets"].append(report)
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
