"""What the terminal says when an audit is done. It ends up in logs, so it says only what may be released."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from fidspark.cli.terminal import console, printable, say
from fidspark.report import Disclosed
from fidspark.report.view import SUPPRESSED, WHERE, View
from fidspark.store.manifest import INTERNAL, RELEASE
from fidspark.tables import ALL, DIFFERS, MATCHES, REAL, UNCLEAR, Tables
from fidspark.verdicts.changes import FIXED, NEW, WORSE
from fidspark.verdicts.sentences import subject

HEADLINES = 4
MAIN_SCORES = ("rmse", "pearson", "ds", "sts", "cluster_balance")
_COLOURS = {DIFFERS: "bold red", UNCLEAR: "bold yellow", MATCHES: "bold green"}


def print_summary(disclosed: Disclosed, tables: Tables, about: Mapping[str, Any], location: str, reports: bool) -> None:
    """`tables` and `about` are the run's own, from which `disclosed` was made."""
    view = View(disclosed.tables, disclosed.about)
    internal = "the internal report" if reports else "the internal findings table"
    datasets = view.datasets[view.datasets["dataset"] != REAL]
    parts: list[RenderableType] = [""]
    for dataset in datasets.astype(object).where(datasets.notna(), None).to_dict("records"):
        parts += _verdict(dataset, view, tables, internal)
    parts += ["", _scores(view.tables["scores"], view.others), ""]
    parts += [_item("Note:", note) for note in disclosed.about["notes"]]
    if len(about.get("notes", [])) > len(disclosed.about["notes"]):
        parts.append(_item("Note:", "manifest.json has further notes."))
    _print(parts)
    if reports:
        say(f"Report:  {location}/{INTERNAL}/report.html")
        say(f"Release: {location}/{RELEASE}")
    say(f"Tables:  {location}/{INTERNAL}")


def _print(parts: list[RenderableType]) -> None:
    """Without the spaces with which a table pads its lines."""
    screen = console()
    for part in parts:
        for segments in screen.render_lines(part, pad=False) or [[]]:
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            screen.print(line, soft_wrap=True)


def _verdict(dataset: Mapping[Any, Any], view: View, tables: Tables, internal: str) -> Iterator[RenderableType]:
    name, role = dataset["dataset"], dataset["role"]
    verdict = SUPPRESSED if dataset["suppressed"] else dataset["verdict"] or "not judged"
    praise = "best of these" if verdict == DIFFERS else "recommended"
    remark = role if role != "synthetic" else praise if dataset["recommended"] else None
    heading = Text.assemble((printable(name), "bold"), ": ", (verdict, _COLOURS.get(verdict, "")))
    yield heading.append(f" ({remark})" if remark else "")
    if dataset["suppressed"]:
        yield _item("   ", f"There are too few patients to say more here; see {internal}.")
    if role == "baseline" or dataset["suppressed"]:
        return
    sentences = list(dict.fromkeys(_headlines(name, view, tables["findings"], internal)))
    if not sentences and dataset["summary"]:
        yield _item("   ", dataset["summary"])
    yield from (_item("  -", sentence) for sentence in sentences[:HEADLINES])
    if len(sentences) > HEADLINES:
        yield _item("   ", f"and {len(sentences) - HEADLINES} more in {internal}")
    if "changes" in tables:
        changed = tables["changes"].loc[tables["changes"]["dataset"] == name, "change"]
        counts = ", ".join(f"{(changed == kind).sum()} {kind}" for kind in (NEW, WORSE, FIXED))
        yield _item("   ", f"Since the previous run: {counts}.")


def _headlines(name: str, view: View, findings: pd.DataFrame, internal: str) -> Iterator[str]:
    """A sentence for each cause, worst first."""
    released = view.findings[(view.findings["dataset"] == name) & view.findings["headline"]]
    by_cause: dict[Any, Any] = {row.cause: row for row in released.itertuples()}
    key = ["dataset", "check", *WHERE]
    in_full = findings.set_index(key)["summary"].to_dict()
    causes = findings[(findings["dataset"] == name) & findings["headline"].eq(True)].sort_values("cause")
    for cause, check in zip(causes["cause"], causes["check"], strict=True):
        row = by_cause.get(cause)
        if row is None or row.check != check:
            about = f" for {subject(row.variable, row.covariate, row.level)}" if row else ""
            yield f"The {check} check differs{about}; the output policy withholds the finding, and {internal} has it."
        else:
            # Where the effect is released, so is the sentence that states it.
            sentence = in_full[tuple(getattr(row, part) for part in key)] if pd.notna(row.effect) else row.summary
            yield f"{sentence}{view.likewise(row)}"


def _item(bullet: str, text: str) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_row(bullet, printable(text))
    return grid


def _scores(scores: pd.DataFrame, datasets: list[str]) -> RenderableType:
    whole = scores[(scores["covariate"] == ALL) & scores["value"].notna()]
    metrics = [metric for metric in MAIN_SCORES if (whole["metric"] == metric).any()]
    if not metrics:
        return "There are no whole-population scores to show here."
    grid = Table("Scores", *metrics, box=None, pad_edge=False)
    for name in datasets:
        rows = whole[whole["dataset"] == name]
        grid.add_row(printable(name), *(_cell(rows[rows["metric"] == metric]) for metric in metrics))
    legend = Table.grid()
    legend.add_row(grid)
    legend.add_row(Text("Median over variables, 1 is best (and how many are as good as chance allows).", style="dim"))
    return legend


def _cell(scores: pd.DataFrame) -> str:
    if scores.empty:
        return "-"
    banded = scores[scores["noise_low"].notna()]
    within = f" ({(banded['value'] >= banded['noise_low']).sum()}/{len(banded)})" if len(banded) else ""
    return f"{scores['value'].median():.2f}{within}"
