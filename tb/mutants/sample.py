"""Draws a sample of mutants, and writes copies of the sources that hold them all."""

import argparse
import hashlib
import json
import os
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Iterator, Sequence

from tb.mutants.equivalents import EQUIVALENT, equivalent_names
from tb.mutants.operators import changes, spell
from tb.mutants.sites import Role, Site, sites


@dataclass(frozen=True)
class Mutant:
    path: str
    site: Site
    text: str
    name: str  # made from the text alone, so that edits elsewhere leave it as it is


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def candidates(path: str) -> Iterator[Mutant]:
    seen: Counter[str] = Counter()
    for site in sites(path, Path(path).read_text()):
        for text in changes(site, rtl=path.endswith(".sv")):
            what = f"{path} {spell(site.target)} {spell(site.tokens)} {text}"
            seen[what] += 1
            yield Mutant(path, site, text, digest(f"{what} {seen[what]}")[:8])


def switch(path: str, site: Site, numbered: Sequence[tuple[int, Mutant]]) -> str:
    """An expression that is the original, unless one of the site's mutants is chosen."""
    test = "mutant_is({})" if path.endswith(".c") else "mutant_pkg::chosen == {}"
    arm = "(void)({})" if site.role == Role.STATEMENT else "({})"
    arms = [f"{test.format(number)} ? {arm.format(m.text)} : " for number, m in numbered]
    return f"({''.join(arms)}{arm.format(spell(site.tokens))})"


def mutate(path: str, numbered: Sequence[tuple[int, Mutant]]) -> str:
    source = Path(path).read_text()
    by_start = defaultdict(list)
    for number, mutant in numbered:
        if mutant.path == path:
            by_start[mutant.site.tokens[0].start].append((number, mutant))
    for start in sorted(by_start, reverse=True):
        site = by_start[start][0][1].site
        source = source[:start] + switch(path, site, by_start[start]) + source[site.tokens[-1].end :]
    return source


def compiles(mutant: Mutant, verdicts: Path) -> bool:
    """C's types rule some changes out, such as adding two pointers."""
    if not mutant.path.endswith(".c"):
        return True
    source = mutate(mutant.path, [(1, mutant)])
    verdict = verdicts / digest(source)
    if not verdict.exists():
        command = [*os.environ.get("CC", "cc").split(), "-std=c11", "-I.", "-fsyntax-only"]
        command += ["-include", "tb/mutants/select.h", "-xc", "-"]
        status = subprocess.run(command, input=source.encode(), capture_output=True).returncode
        verdict.write_text(str(status))
    return verdict.read_text() == "0"


def draw(pool: Sequence[Mutant], seed: int, count: int, verdicts: Path) -> list[Mutant]:
    """Every candidate has the same chance. A larger sample contains a smaller one."""
    shuffled = sorted(pool, key=lambda mutant: digest(f"{seed} {mutant.name}"))
    return list(islice((m for m in shuffled if compiles(m, verdicts)), count))


def describe(number: int, mutant: Mutant) -> dict[str, object]:
    before = Path(mutant.path).read_text()[: mutant.site.tokens[0].start]
    target = spell(mutant.site.target)
    return {
        "number": number,
        "name": mutant.name,
        "path": mutant.path,
        "line": before.count("\n") + 1,
        "old": f"{target} {spell(mutant.site.tokens)}".strip(),
        "new": f"{target} {mutant.text}".strip(),
    }


def update(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, required=True, help="half C, half RTL")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("sources", nargs="+")
    args = parser.parse_args()

    verdicts = args.out / "compiles"
    verdicts.mkdir(parents=True, exist_ok=True)
    described = []
    gone = equivalent_names()
    for suffix, count in ((".c", args.count // 2), (".sv", (args.count + 1) // 2)):
        paths = [path for path in args.sources if path.endswith(suffix)]
        pool = [mutant for path in paths for mutant in candidates(path)]
        gone -= {mutant.name for mutant in pool}
        numbered = list(enumerate(draw(pool, args.seed, count, verdicts), 1))
        print(f"  MUTATE   {len(numbered)} of {len(pool)} possible changes to *{suffix}")
        for path in paths:
            update(args.out / "source" / path, mutate(path, numbered))
        described += [describe(number, mutant) for number, mutant in numbered]
    if gone:
        names = " ".join(sorted(gone))
        raise SystemExit(f"{EQUIVALENT} lists mutants of code that has changed; remove {names}")
    update(args.out / "sample.json", json.dumps(described, indent=1))


if __name__ == "__main__":
    main()
