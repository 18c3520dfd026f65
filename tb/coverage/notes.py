"""The format of the waivers and the survivors: a subject, then its reason, indented."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Note:
    subject: str
    reason: str


def read_notes(path: Path) -> list[Note]:
    text = re.sub(r"^#.*\n", "", path.read_text(), flags=re.MULTILINE)
    notes = []
    for subject, reason in re.findall(r"^(\S.*)\n?((?:[ \t]+.*\n?)*)", text, re.MULTILINE):
        if not reason.strip():
            raise SystemExit(f"{path}: no reason is given for: {subject}")
        notes.append(Note(subject, " ".join(reason.split())))
    return notes
