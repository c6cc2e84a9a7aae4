"""Turns the JSON of search.py into Markdown tables, and a plot of recall against speed."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

from tuning import MODES, RECALL, K

US, DEFAULTS = "Vecberg", "Vecberg at its defaults"
CURVE = (0.8, 0.9, RECALL, 0.99)
RIVALS = ("Faiss", "ScaNN", "hnswlib")
COLOURS = {
    US: "#d55e00",
    "Faiss": "#0072b2",
    "ScaNN": "#009e73",
    "hnswlib": "#cc79a7",
    "SymphonyQG": "#e69f00",
    "Lance": "#777777",
}

BUILD = "Build, seconds"
SIZE = "Index, % of the raw vectors"
BUILD_MEMORY = "Memory to build, MiB"
SEARCH_MEMORY = "Memory to search, MiB"
BATCH_SPEED_UP = "Two threads over one, batch"
BUILD_SPEED_UP = "Two threads over one, build"
COSTS = (BUILD, SIZE, BUILD_MEMORY, SEARCH_MEMORY)  # less is better

LEGEND = """\
Searches are in queries a second. In brackets is how many times better Vecberg is, in bold where the
peer is ahead. † is from the build that filled the cache, in CPU seconds. Sizes leave out copies of
the raw vectors. Memory is the rise of the resident set, beyond the vectors that a peer is given."""


@dataclass(frozen=True)
class Scenario:
    batch: bool
    recall: float | None = RECALL  # None: exact search
    k: int = K
    threads: int = 1

    def __str__(self) -> str:
        mode = "Batch" if self.batch else "Single"
        goal = f"recall@{self.k} {self.recall}" if self.recall else "exact"
        return f"{mode}, {goal}" + (f", {self.threads} threads" if self.threads > 1 else "")


@dataclass(frozen=True)
class Target:
    measure: str
    peers: tuple[str, ...]  # the best of them counts; with none, the value itself does
    goal: float
    system: str = US

    def title(self) -> str:
        defaults = ", at Vecberg's defaults" if self.system == DEFAULTS else ""
        return self.measure + defaults

    def cell(self, measures: dict) -> str:
        row = measures.get(self.measure, {})
        ratios = {p: advantage(self.measure, row, p, self.system) for p in self.peers if p in row}
        if self.system not in row or (self.peers and not ratios):
            return ""
        best = min(ratios, key=ratios.get, default=None)
        value = ratios[best] if best else row[self.system]["value"]
        is_met = value <= self.goal if self.measure == SIZE else value >= self.goal
        text = bold_unless(is_met, number(value) + ("%" if self.measure == SIZE else "×"))
        return text + (f" ({best})" if len(self.peers) > 1 else "")


SINGLE, BATCH = (str(Scenario(batch)) for batch in MODES)
TARGETS = [
    *(Target(mode, RIVALS, 2, system) for system in (US, DEFAULTS) for mode in (SINGLE, BATCH)),
    *(Target(mode, ("SymphonyQG",), 2) for mode in (SINGLE, BATCH)),
    Target(SINGLE, ("Lance",), 10),
    *(Target(str(Scenario(batch, recall=None)), ("Faiss",), 1) for batch in MODES),
    Target(BUILD, ("Faiss",), 2),
    Target(SIZE, (), 40),
    Target(BATCH_SPEED_UP, (), 1.8),
    Target(BUILD_SPEED_UP, (), 1.8),
]


def advantage(measure: str, row: dict, peer: str, system: str = US) -> float:
    ratio = row[system]["value"] / row[peer]["value"] if system in row else 0
    return 1 / ratio if measure in COSTS else ratio


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2f}"


def bold_unless(is_good: bool, text: str) -> str:
    return text if is_good else f"**{text}**"


def table(rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def targets_table(sets: list[dict]) -> str:
    rows = [["Measure", "Vecberg over", "Goal", *(each["name"] for each in sets)]]
    for target in TARGETS:
        if any(cells := [target.cell(each["measures"]) for each in sets]):
            rows.append([target.title(), ", ".join(target.peers), f"{target.goal:g}", *cells])
    return table(rows)


def values_table(measures: dict, systems: list[str]) -> str:
    def cell(measure: str, name: str) -> str:
        if not (result := measures[measure].get(name)):
            return ""
        value = number(result["value"]) + ("†" if result["is_cached"] else "")
        ratio = advantage(measure, measures[measure], name)
        return value if name == US else f"{value} ({bold_unless(ratio >= 1, f'{number(ratio)}×')})"

    rows = [["", *systems]]
    for measure, row in measures.items():
        rows.append([measure, *(cell(measure, name) for name in systems)])
        if untouched := row.get(DEFAULTS):
            title = f"The same at Vecberg's defaults: recall {untouched['recall']:.3f}"
            rows.append([title, number(untouched["value"]), *[""] * (len(systems) - 1)])
    return table(rows)


def settings_table(measures: dict, systems: list[str]) -> str:
    def cell(result: dict | None) -> str:
        return f"{result['how']}: {result['recall']:.3f}" if result else ""

    rows = [
        [name, *(cell(measures[mode].get(name)) for mode in (SINGLE, BATCH))] for name in systems
    ]
    return table([["Setting: recall", "Single", "Batch"], *rows])


def markdown(results: dict) -> str:
    systems = list(results["systems"])
    versions = "; ".join(f"{name} {version}" for name, version in results["systems"].items())
    parts = [f"{results['processor']}. {versions}."]
    parts += [f"{name} is not measured: {why}." for name, why in results["not measured"].items()]
    parts += ["A missed goal is in bold.", targets_table(results["sets"]), LEGEND]
    for each in results["sets"]:
        parts.append("### {name}: {shape[0]:,} × {shape[1]}, {metric}".format(**each))
        parts += [make(each["measures"], systems) for make in (values_table, settings_table)]
    return "\n\n".join(parts)


def draw(axes, measures: dict, batch: bool) -> None:
    rows = [measures[str(Scenario(batch, recall))] for recall in CURVE]
    for name, colour in COLOURS.items():
        points = sorted(
            {row[name]["recall"]: row[name]["value"] for row in rows if name in row}.items()
        )
        if points:
            axes.plot(*zip(*points, strict=True), "o-", color=colour, markersize=3, label=name)
    axes.set(xscale="logit", yscale="log", xlim=(0.78, 0.993))
    axes.set_xticks(CURVE, map(str, CURVE))
    axes.yaxis.get_major_locator().set_params(subs=(1, 2, 5))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.grid(color="#dddddd")


def plot(sets: list[dict], path: Path) -> None:
    import matplotlib.figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure = matplotlib.figure.Figure((max(7, 2.7 * len(sets)), 6), layout="constrained")
    grid = figure.subplots(len(MODES), len(sets), sharex=True, sharey="row", squeeze=False)
    for batch, row in zip(MODES, grid, strict=True):
        row[0].set_ylabel(f"{'Batch' if batch else 'Single'} queries a second")
        for each, axes in zip(sets, row, strict=True):
            draw(axes, each["measures"], batch)
            axes.set(xlabel=f"Recall@{K}") if batch else axes.set(title=each["name"])
    handles, labels = grid[0][0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def publish(path: Path, picture: Path | None = None) -> None:
    results = json.loads(path.read_text())
    print(markdown(results))
    if str(Scenario(batch=False, recall=CURVE[0])) in results["sets"][0]["measures"]:
        plot(results["sets"], picture or path.with_suffix(".svg"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("--plot", type=Path, help="an SVG or PNG file; default: beside the JSON")
    arguments = parser.parse_args()
    publish(arguments.json, arguments.plot)
