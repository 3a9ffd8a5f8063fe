"""The Markdown tables that the study and the benchmarks print."""

from collections.abc import Iterable, Mapping


def show(title: str, note: str, rows: Iterable[Mapping[str, object]]) -> None:
    """Print each row as it arrives, so that a long run shows its progress. The first row names the columns."""
    print(f"\n### {title}\n\n{note}\n", flush=True)
    for index, row in enumerate(rows):
        if index == 0:
            _line(row)
            _line("---" for _ in row)
        _line(row.values())


def _line(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
