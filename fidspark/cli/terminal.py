"""Progress and messages: a spinner on a terminal, and plain timestamped lines in a log."""

import datetime as dt
import os
import re
import time
from types import TracebackType

from rich.console import Console
from rich.text import Text

_LOG_WIDTH = 160


def debugging() -> bool:
    return bool(os.environ.get("FIDSPARK_DEBUG"))


def console(stderr: bool = False) -> Console:
    """Names come from the data, so nothing in a string is markup."""
    screen = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not screen.is_terminal:
        screen.width = _LOG_WIDTH
    return screen


def printable(text: object) -> str:
    """Without the control characters by which a name could move the cursor or forge a log line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def say(message: str) -> None:
    console().print(printable(message), soft_wrap=True)


def complain(message: str) -> None:
    screen = console(stderr=True)
    for line in map(printable, message.split("\n")):
        screen.print(line if screen.is_terminal else _stamped(line), style="red", soft_wrap=True)


def _stamped(line: str) -> str:
    return f"{dt.datetime.now().astimezone().isoformat(timespec='seconds')} {line}"


class Progress:
    """Call it with a phrase as each stage starts."""

    def __init__(self) -> None:
        self._screen = console(stderr=True)
        self._spinner = self._screen.status("")
        self._stage: str | None = None
        self._since = 0.0

    def __enter__(self) -> "Progress":
        if self._screen.is_terminal:
            self._spinner.start()
        return self

    def __call__(self, stage: str) -> None:
        self._end_stage()
        self._stage, self._since = printable(stage[:1].upper() + stage[1:]), time.monotonic()
        if self._screen.is_terminal:
            self._spinner.update(Text(self._stage))
        else:
            self._screen.print(_stamped(self._stage), soft_wrap=True)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error is None:
            self._end_stage()
        self._spinner.stop()

    def _end_stage(self) -> None:
        if self._stage and self._screen.is_terminal:
            self._screen.print(f"{time.monotonic() - self._since:6.1f} s  {self._stage}", style="dim")
