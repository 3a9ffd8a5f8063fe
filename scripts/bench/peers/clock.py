"""Times a peer on part of the work, and records what the rest would have added."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Given = TypeVar("Given")
Result = TypeVar("Result")


class Clock:
    def __init__(self) -> None:
        self.stages: list[dict[str, str | float]] = []

    def scaled(self, name: str, times: float, work: Callable[[Given], Result], token: Given, part: Given) -> Result:
        """Do `work` on `part`, of which the whole job has `times` as much.

        A first run on a token input pays for imports and compilation, and a second measures the fixed cost, so that
        neither is multiplied.
        """
        work(token)
        started = time.perf_counter()
        work(token)
        between = time.perf_counter()
        result = work(part)
        fixed = between - started
        growing = max(time.perf_counter() - between - fixed, 0)
        # The process's wall time holds the fixed cost three times, where a real run has it once.
        self.stages.append(
            {"name": name, "seconds": growing, "times": times, "added": (times - 1) * growing - 2 * fixed}
        )
        return result

    def write(self, folder: Path) -> None:
        (folder / "stages.json").write_text(json.dumps(self.stages))
