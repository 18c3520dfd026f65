"""Tries the sampled mutants and the historical bugs, and judges the result."""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence

from tb.mutants.equivalents import EQUIVALENT, equivalent_names
from tb.mutants.judges import SANITIZER_LIMIT, Cache, Panel, Test, content_key

LEAST_MUTANTS = 200
LEAST_CAUGHT = 97  # per cent of those that are not equivalent
HISTORY = Path("tb/mutants/history")


@dataclass
class Mutant:
    number: int
    name: str
    path: str
    line: int
    old: str
    new: str
    caught_by: Optional[str] = None

    @property
    def part(self) -> str:
        return self.path.split("/")[0]

    def __str__(self) -> str:
        return f"{self.name} {self.path}:{self.line}\n    - {self.old}\n    + {self.new}"


def subject_of(name: str) -> Optional[str]:
    """What a source file or a test is about, unless that is the trace."""
    return next((word for word in ("counters", "branches", "axi", "pmu_top") if word in name), None)


class Trial:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.cache = Cache(out / "cache.jsonl")
        self.panels = {
            "driver": Panel(out / "driver", self.cache, SANITIZER_LIMIT),
            "rtl": Panel(out / "rtl", self.cache, {}),
        }
        self.catches: Counter[tuple[str, str]] = Counter()

    def enrol(self, program: Path) -> None:
        self.panels[program.relative_to(self.out).parts[0]].enrol(program)

    def ranked(self, tests: Sequence[Test], name: str, path: str) -> list[Test]:
        """The last to catch this mutant, then the quick ones and those with luck in its file."""
        last = self.cache.entries.get(f"catcher {name}")

        def cost(test: Test) -> float:
            nearby = subject_of(path) == subject_of(test.name)
            luck = 1 + 3 * nearby + 10 * self.catches[path, test.name]
            return 0 if test.name == last else test.seconds / luck

        return sorted(tests, key=cost)

    def record(self, name: str, path: str, catcher: Optional[Test]) -> Optional[str]:
        print(f"  {name} {path}: {catcher.name if catcher else 'SURVIVES'}", flush=True)
        if not catcher:
            return None
        self.catches[path, catcher.name] += 1
        self.cache.put(f"catcher {name}", catcher.name)
        return catcher.name

    def try_mutant(self, mutant: Mutant) -> None:
        panel = self.panels[mutant.part]
        tests = [t for t in panel.tests if mutant.part == "rtl" or mutant.number in t.reaches]
        ranked = self.ranked(tests, mutant.name, mutant.path)
        catcher = panel.first_to_fail(ranked, mutant.name, {"MUTANT": str(mutant.number)})
        mutant.caught_by = self.record(mutant.name, mutant.path, catcher)

    def try_bug(self, bug: str) -> Optional[str]:
        panel, folder = self.panels["driver"], (self.out / "history" / bug).resolve()
        catcher = panel.first_to_fail(
            self.ranked(panel.tests, bug, "history"),
            content_key([folder / "libdriver.so"]),
            {"LD_LIBRARY_PATH": str(folder)},
        )
        return self.record(bug, "history", catcher)


def score(label: str, mutants: Sequence[Mutant]) -> float:
    caught = sum(mutant.caught_by is not None for mutant in mutants)
    share = 100 * caught / max(len(mutants), 1)
    print(f"{label:16} {caught:4} of {len(mutants):4} caught  {share:5.1f}%")
    return share


def complaints(mutants: Sequence[Mutant], bugs: dict[str, Optional[str]]) -> list[str]:
    """Prints the scores, and returns each way in which they fall short."""
    equivalent = equivalent_names()
    found = [f"not caught: {bug}" for bug, catcher in bugs.items() if not catcher]
    print()
    for mutant in mutants:
        if not mutant.caught_by and mutant.name not in equivalent:
            print(f"survives: {mutant}")
        elif mutant.caught_by and mutant.name in equivalent:
            found.append(f"is caught, yet listed in {EQUIVALENT}: {mutant}")

    distinct = [mutant for mutant in mutants if mutant.name not in equivalent]
    for part in ("rtl", "driver"):
        score(part, [mutant for mutant in mutants if mutant.part == part])
    score("all mutants", mutants)
    if score("not equivalent", distinct) < LEAST_CAUGHT:
        found.append(f"fewer than {LEAST_CAUGHT}% are caught")
    if len(mutants) < LEAST_MUTANTS:
        found.append(f"fewer than {LEAST_MUTANTS} mutants were tried")
    print(f"{'historical bugs':16} {sum(map(bool, bugs.values())):4} of {len(bugs):4} caught")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("programs", type=Path, nargs="+")
    args = parser.parse_args()

    trial = Trial(args.out)
    mutants = [Mutant(**fields) for fields in json.loads((args.out / "sample.json").read_text())]
    names = sorted(patch.stem for patch in HISTORY.glob("*.patch"))
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(trial.enrol, args.programs))
        bugs = dict(zip(names, pool.map(trial.try_bug, names)))
        list(pool.map(trial.try_mutant, mutants))

    results = {"mutants": [vars(mutant) for mutant in mutants], "history": bugs}
    (args.out / "results.json").write_text(json.dumps(results, indent=1))
    found = complaints(mutants, bugs)
    for complaint in found:
        print(complaint, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
