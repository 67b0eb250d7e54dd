"""What became of each generated mutant, in a file that lets a run resume."""
from __future__ import annotations

import json
import threading
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .patches import MutantError

VERSION_LINE = "ghost-mutant-results 1"
FAILED, CRASHED, ERROR, SURVIVED, NO_DIFFERENCE, NOT_REACHED = OUTCOMES = (
    "failed a case", "crashed or hung", "only an error", "survived", "no difference", "not reached")


@dataclass
class Result:
    name: str
    outcome: str
    basis: str  # the digest of what must stay the same for this result to stand
    case: str = ""  # that caught it, or ended in an error
    played: list[str] = field(default_factory=list)  # digests of cases; once caught, only of that one
    unplayed: int = 0  # cases in which it makes a difference, left for the next run
    blamed: list[str] = field(default_factory=list)  # the requirements that the failing case reported

    @property
    def is_caught(self) -> bool:
        return self.outcome in (FAILED, CRASHED)


class Results:
    """After the version, a JSON object a line. The last for a mutant counts."""

    def __init__(self, file: Path, fresh: bool) -> None:
        self.file, self.lock = file, threading.Lock()
        self.by_name: dict[str, Result] = {}
        text = file.read_text(encoding="utf-8") if file.is_file() else VERSION_LINE + "\n"
        if not text.startswith(VERSION_LINE + "\n"):
            raise MutantError(f"{file}:1: expected '{VERSION_LINE}'")
        # What follows the last newline was cut short by the end of a run.
        for number, line in enumerate([] if fresh else text.split("\n")[1:-1], 2):
            try:
                result = Result(**json.loads(line))
            except (ValueError, TypeError) as error:
                raise MutantError(f"{file}:{number}: not a result; --fresh starts again") from error
            self.by_name[result.name] = result
        lines = [VERSION_LINE, *(json.dumps(asdict(result)) for result in self.by_name.values())]
        draft = file.with_name(file.name + ".draft")
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
        draft.replace(file)

    def keep(self, result: Result) -> None:
        with self.lock, self.file.open("a", encoding="utf-8") as file:
            self.by_name[result.name] = result
            file.write(json.dumps(asdict(result)) + "\n")
