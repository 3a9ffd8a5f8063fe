"""What the terminal says when an audit is done. It ends up in logs, so it describes no small group of patients."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from fidspark.cli.terminal import console, printable, say
from fidspark.store.manifest import INTERNAL, RELEASE
from fidspark.tables import ALL, DIFFERS, MATCHES, REAL, UNCLEAR, Tables
from fidspark.verdicts.changes import FIXED, NEW, WORSE

SMALLEST_GROUP = 21  # the strictest of the output policies that ship
HEADLINES = 4
MAIN_SCORES = ("rmse", "pearson", "ds", "sts", "cluster_balance")
_COLOURS = {DIFFERS: "bold red", UNCLEAR: "bold yellow", MATCHES: "bold green"}


def print_summary(tables: Tables, about: Mapping[str, Any], location: str, reports: bool) -> None:
    screen = console()
    datasets = tables["datasets"]
    datasets = datasets[datasets["dataset"] != REAL]
    datasets = datasets.assign(yardstick=datasets["role"] != "synthetic").sort_values(["yardstick", "rank"])
    screen.print()
    for dataset in datasets.to_dict("records"):
        screen.print(Group(*_verdict(dataset, tables)))
    screen.print(Group("", _scores(tables["scores"], list(datasets["dataset"])), ""))
    for note in about.get("notes", []):
        screen.print(_item("Note:", note))
    if reports:
        say(f"Report:  {location}/{INTERNAL}/report.html")
        say(f"Release: {location}/{RELEASE}")
    say(f"Tables:  {location}/{INTERNAL}")


def _verdict(dataset: Mapping[Any, Any], tables: Tables) -> Iterator[RenderableType]:
    name, verdict = dataset["dataset"], dataset["verdict"] or "not judged"
    remark = dataset["role"] if dataset["yardstick"] else "recommended" if dataset["recommended"] is True else None
    heading = Text.assemble((printable(name), "bold"), ": ", (verdict, _COLOURS.get(verdict, "")))
    yield heading.append(f" ({remark})" if remark else "")
    if dataset["role"] == "baseline":
        return
    findings = tables["findings"]
    headlines = findings[(findings["dataset"] == name) & findings["headline"].eq(True)].sort_values("cause")
    if headlines.empty and dataset["summary"]:
        yield _item("   ", dataset["summary"])
    for finding in headlines.head(HEADLINES).to_dict("records"):
        yield _item("  -", _sentence(finding))
    if len(headlines) > HEADLINES:
        yield _item("   ", f"and {len(headlines) - HEADLINES} more in the findings table")
    if "changes" in tables:
        changed = tables["changes"].loc[tables["changes"]["dataset"] == name, "change"]
        counts = ", ".join(f"{(changed == kind).sum()} {kind}" for kind in (NEW, WORSE, FIXED))
        yield _item("   ", f"Since the previous run: {counts}.")


def _sentence(finding: Mapping[Any, Any]) -> str:
    if finding["n_real"] >= SMALLEST_GROUP and finding["n_dataset"] >= SMALLEST_GROUP:
        return str(finding["summary"])
    # A category's value follows "=" in the variable's name, and may be as rare as a level.
    subject = "" if finding["variable"] in (ALL, None) else f" for {finding['variable'].partition('=')[0]}"
    place = "" if finding["covariate"] in (ALL, None) else f" in a level of {finding['covariate']}"
    return f"The {finding['check']} check differs{subject}{place}; one side has too few patients to say more here."


def _item(bullet: str, text: str) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_row(bullet, printable(text))
    return grid


def _scores(scores: pd.DataFrame, datasets: list[str]) -> RenderableType:
    whole = scores[(scores["covariate"] == ALL) & scores["value"].notna()]
    whole = whole[(whole["n_real"] >= SMALLEST_GROUP) & (whole["n_dataset"] >= SMALLEST_GROUP)]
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
