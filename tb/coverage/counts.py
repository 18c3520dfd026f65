"""Reads what the instrumented programs left behind."""

import json
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

# What the harness binds in; loop indices; and clocks, which are always low when sampled.
NOT_A_NET = re.compile(r"\.host\.|_bins\.|\.unnamedblk\d+\.n$|clk_i$")


class Point(NamedTuple):
    """A block or a branch of the RTL, or a bin."""

    path: str
    line: int
    column: int
    page: str  # Verilator's kind of point, and the module
    name: str
    spans: str

    @property
    def lines(self) -> list[int]:
        ends = [[int(end) for end in span.split("-")] for span in self.spans.split(",") if span]
        return [line for span in ends for line in range(span[0], span[-1] + 1)] or [self.line]


@dataclass
class Signal:
    width: int
    rose: int = 0
    fell: int = 0

    @property
    def toggles(self) -> int:
        return self.rose.bit_count() + self.fell.bit_count()


@dataclass
class RtlCounts:
    """The twelve counters are one module, so their points and signals are merged."""

    points: Counter[Point] = field(default_factory=Counter)
    signals: dict[str, Signal] = field(default_factory=dict)

    def add(self, journal: Path) -> None:
        points: list[Point] = []
        totals: Counter[int] = Counter()
        for row in journal.read_text().splitlines():
            kind, *cells = row.split("\t")
            if kind == "point":
                path, line, column, page, name, spans = cells
                page = page.split("__")[0]
                points.append(Point(path, int(line), int(column), page, name, spans))
            elif kind == "counts":
                for number, count in (cell.split(":") for cell in cells):
                    totals[int(number)] += int(count)
            else:
                self.add_toggles(*cells)
        for index, point in enumerate(points):
            self.points[point] += totals[index]

    def add_toggles(self, name: str, width: str, word: str, rose: str, fell: str) -> None:
        if not name.startswith("TOP.pmu_top.") or NOT_A_NET.search(name):
            return
        name = re.sub(r"\[\d+]", "", name.removeprefix("TOP."))
        signal = self.signals.setdefault(name, Signal(int(width)))
        signal.rose |= int(rose, 16) << 64 * int(word)
        signal.fell |= int(fell, 16) << 64 * int(word)


@dataclass
class FileCounts:
    lines: Counter[int] = field(default_factory=Counter)
    branches: Counter[tuple[int, int]] = field(default_factory=Counter)  # by line and place in it


def gcov(folder: Path, objects: Path) -> list[Any]:
    """gcov's account of the counts under `folder`. It wants each file's notes beside them."""
    counts = sorted(folder.rglob("*.gcda"))
    for path in counts:
        notes = path.with_suffix(".gcno")
        if not notes.is_symlink():
            notes.symlink_to(objects.resolve() / str(notes).rsplit("/obj/", 1)[1])
    command = ["gcov", "--branch-probabilities", "--json-format", "--stdout", *map(str, counts)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return [file for line in output.splitlines() for file in json.loads(line)["files"]]


def read_c(folders: list[Path], objects: Path) -> dict[str, FileCounts]:
    """Counts for each C file of the product. A header's are summed over its includers."""
    files: dict[str, FileCounts] = defaultdict(FileCounts)
    for file in (file for folder in folders for file in gcov(folder, objects)):
        counts = files[file["file"].removeprefix("./")]
        for line in file["lines"]:
            counts.lines[line["line_number"]] += line["count"]
            for place, branch in enumerate(line["branches"]):
                counts.branches[line["line_number"], place] += branch["count"]
    return {path: counts for path, counts in files.items() if not path.startswith("/")}
