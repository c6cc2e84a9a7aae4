"""Search speed, build time, index size and memory of Vecberg beside its peers.

Every system gets its fastest index, at the least effort that reaches the recall. The systems then
take turns, and the median of the rounds is reported.
"""

import argparse
import importlib
import json
import os
import platform
import re
import statistics
import sys
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import datasets
import report
from report import DEFAULTS, US, Scenario
from system import Cost, Index, System, opened
from tuning import MODES, SAMPLE, Contender, K, Tuner

PEERS = ("Faiss", "Scann", "Hnswlib", "SymphonyQG", "Lance")  # classes of system_<name>.py
AVX2_ONLY = {"VECBERG_SIMD": "avx2", "FAISS_SIMD_LEVEL": "AVX2", "OPENBLAS_CORETYPE": "Haswell"}
TURN_SECONDS = 0.1  # at least, so that refilling the processor's caches counts for little
EXACT_SINGLE_QUERIES = 20
BUILD_ROUNDS = 3

QUICK = [Scenario(batch, recall) for recall in (0.95, None) for batch in MODES]
FULL = [
    *(Scenario(batch, recall) for recall in report.CURVE for batch in MODES),
    *(Scenario(batch, k=100) for batch in MODES),
    Scenario(batch=True, threads=2),
    *(Scenario(batch, recall=None) for batch in MODES),
]


@dataclass(frozen=True)
class Result:
    value: float
    how: str = ""
    recall: float | None = None
    is_cached: bool = False  # measured in an earlier run


Row = dict[str, Result]  # by the name of the system; one that cannot reach the recall is absent


def champion(tuner: Tuner, scenario: Scenario) -> Contender | None:
    """Tuning may have run on a busy machine, so a short heat decides among close settings."""
    if scenario.recall is None:
        exact = tuner.system.exact()
        return exact and Contender(*exact, scenario.k)
    field = tuner.contenders(scenario.k, scenario.recall, scenario.batch)
    if len(field) < 2:
        return field[0] if field else None
    count = None if scenario.batch else SAMPLE
    heats = [
        (each.run(scenario.batch, scenario.threads, count).speed(least=TURN_SECONDS / 2), each)
        for each in 2 * field
    ]
    return max(heats, key=lambda heat: heat[0])[1]


def race(lanes: dict[str, Contender], scenario: Scenario, rounds: int) -> Row:
    count = EXACT_SINGLE_QUERIES if scenario == Scenario(batch=False, recall=None) else None
    ready = partial(Contender.run, batch=scenario.batch, threads=scenario.threads, count=count)
    # This pass also warms up.
    recalls = {name: each.index.data.recall(ready(each).ids()) for name, each in lanes.items()}
    turns = [
        {name: ready(each).speed(least=TURN_SECONDS) for name, each in lanes.items()}
        for _ in range(rounds)
    ]
    return {
        name: Result(statistics.median(turn[name] for turn in turns), str(each), recalls[name])
        for name, each in lanes.items()
    }


def memory_to_search(contender: Contender) -> int:
    opened.cache_clear()
    return Cost.of(lambda: contender.run(batch=False).ids())[1].peak_bytes


def build_rows(indexes: dict[str, Index], rounds: int) -> dict[str, Row]:
    """A slow build is not repeated. Its CPU time stands in, as the machine may have been busy."""
    fresh = {name: index for name, index in indexes.items() if index.is_rebuilt}
    turns = [{name: index.build() for name, index in fresh.items()} for _ in range(rounds)]
    rows: dict[str, Row] = {report.BUILD: {}, report.BUILD_MEMORY: {}}
    for name, index in indexes.items():
        costs = [turn[name] for turn in turns] if name in fresh else [index.first_build()]
        seconds = statistics.median(c.seconds if name in fresh else c.cpu_seconds for c in costs)
        result = partial(Result, how=index.name, is_cached=name not in fresh)
        rows[report.BUILD][name] = result(seconds)
        rows[report.BUILD_MEMORY][name] = result(max(cost.peak_bytes for cost in costs) / 2**20)
    return rows


def speed_ups(ours: Contender, rounds: int) -> dict[str, Row]:
    def batch(threads: int) -> float:
        return ours.run(batch=True, threads=threads).speed(least=3 * TURN_SECONDS)

    batches = [batch(2) / batch(1) for _ in range(rounds)]
    builds = [
        ours.index.build(1).seconds / ours.index.build(2).seconds for _ in range(BUILD_ROUNDS)
    ]
    return {
        report.BATCH_SPEED_UP: {US: Result(statistics.median(batches))},
        report.BUILD_SPEED_UP: {US: Result(statistics.median(builds))},
    }


def measure(tuners: dict[str, Tuner], quick: bool) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    winners: dict[Scenario, dict[str, Contender]] = {}
    rounds = 3 if quick else 5
    data, our_index = tuners[US].system.data, tuners[US].system.indexes()[0]
    for scenario in QUICK if quick else FULL:
        print(f"{data.name}: {scenario}", file=sys.stderr)
        champions = {name: champion(tuner, scenario) for name, tuner in tuners.items()}
        lanes = winners[scenario] = {name: each for name, each in champions.items() if each}
        is_main = scenario == Scenario(scenario.batch)
        untouched = {DEFAULTS: Contender(our_index, {}, K)} if is_main else {}
        rows[str(scenario)] = race(lanes | untouched, scenario, rounds)

    single, batch = (winners[Scenario(batch)] for batch in MODES)
    rows[report.SIZE] = {
        name: Result(100 * each.index.size() / data.base.nbytes, each.index.name)
        for name, each in single.items()
    }
    rows[report.SEARCH_MEMORY] = {
        name: Result(memory_to_search(each) / 2**20, each.index.name)
        for name, each in single.items()
    }
    # Where single queries and batches have different winners, the quicker build counts.
    built = {
        name: min(each.index, batch[name].index, key=lambda index: index.first_build().cpu_seconds)
        for name, each in single.items()
        if name != US
    }
    rows |= build_rows({US: our_index} | built, 1 if quick else BUILD_ROUNDS)
    return rows if quick else rows | speed_ups(batch[US], rounds)


def prepare(peer: System, quick: bool) -> None:
    tuner = Tuner(peer)
    for scenario in QUICK if quick else FULL:
        if scenario.recall:
            tuner.contenders(scenario.k, scenario.recall, scenario.batch)
    opened.cache_clear()


def import_system(name: str) -> type[System]:
    return getattr(importlib.import_module(f"system_{name.lower()}"), name)


def processor() -> str:
    text = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", text, re.MULTILINE)
    sets = [name for name in ("avx2", "avx512_vnni", "asimd") if name in text.split()]
    return f"{model[1] if model else platform.machine()} ({', '.join(sets)})"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=datasets.SETS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--quick", action="store_true", help="fewer measures, on one set")
    parser.add_argument("--avx2", action="store_true", help="Vecberg and Faiss without AVX-512")
    parser.add_argument("--prepare", action="store_true", help="only fill the peers' cache")
    parser.add_argument("--json", type=Path, default=Path("build/bench-search.json"))
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.avx2:
        os.environ.update(AVX2_ONLY)  # read when the libraries are imported, below
        arguments.peers = ["Faiss"]
    peers, results = [], {"processor": processor(), "not measured": {}, "sets": []}
    for name in arguments.peers:
        try:
            peers.append(import_system(name))
        except ImportError as error:
            results["not measured"][name] = str(error)

    sets = arguments.sets or datasets.REAL_SETS[: 1 if arguments.quick else None]
    for data in map(datasets.load, sets):
        if arguments.prepare:
            for peer in peers:
                prepare(peer(data), arguments.quick)
            continue
        systems = [system(data) for system in (import_system(US), *peers)]
        rows = measure({system.name: Tuner(system) for system in systems}, arguments.quick)
        results["systems"] = {
            each.name: f"{each.version} {each.kernels}".strip() for each in systems
        }
        results["sets"].append(
            {"name": data.name, "shape": data.base.shape, "metric": data.metric, "measures": rows}
        )
        arguments.json.parent.mkdir(parents=True, exist_ok=True)
        arguments.json.write_text(json.dumps(results, indent=1, default=asdict))
    if not arguments.prepare:
        report.publish(arguments.json)


if __name__ == "__main__":
    main()
