"""The mutants that are left out of the score, since they change nothing."""

import re
from itertools import takewhile
from pathlib import Path

from tb.coverage.notes import read_notes

EQUIVALENT = Path("tb/mutants/equivalent.txt")
NAME = re.compile(r"[0-9a-f]{8}")


def equivalent_names() -> set[str]:
    subjects = (note.subject.split() for note in read_notes(EQUIVALENT))
    return {name for words in subjects for name in takewhile(NAME.fullmatch, words)}
