"""The written waivers. Run as a program, it checks that each still fits the source."""

import re
from dataclasses import dataclass
from pathlib import Path

from tb.coverage.notes import Note, read_notes

WAIVERS = Path("tb/coverage/waivers.txt")


@dataclass(frozen=True)
class Waiver:
    """Excuses the one point of a line that has this name: if, else, case or block."""

    path: str
    line: int
    name: str
    note: Note


def parse(note: Note) -> Waiver:
    parts = re.fullmatch(r"(\S+) (\w+): (.+)", note.subject)
    if not parts or not Path(parts[1]).is_file():
        raise SystemExit(f"{WAIVERS}: expected FILE POINT: TEXT, not: {note.subject}")
    source = Path(parts[1]).read_text().splitlines()
    lines = [number for number, text in enumerate(source, 1) if parts[3] in text]
    if len(lines) != 1:
        raise SystemExit(f"{WAIVERS}: {len(lines)} lines match: {note.subject}")
    return Waiver(parts[1], lines[0], parts[2], note)


def read_waivers() -> list[Waiver]:
    return [parse(note) for note in read_notes(WAIVERS)]


if __name__ == "__main__":
    read_waivers()
