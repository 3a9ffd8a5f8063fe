"""The commands and their arguments. Each imports what it needs when it runs, so that help and mistakes are quick."""

import os
import re
from pathlib import Path
from typing import Any

import click

from fidspark import __version__
from fidspark.cli.terminal import Progress, say
from fidspark.errors import InputError
from fidspark.failures import discreet
from fidspark.session import get_spark

_overwrite = click.option("--overwrite", is_flag=True, help="Replace a finished run in the folder.")
_seed = click.option("--seed", type=int, help="Seed for sampling, noise bands and baselines.")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__)
def cli() -> None:
    """Audit how faithfully synthetic patient data follows the real data over time and within subgroups.

    Exit codes: 0 done, 2 the config or input is wrong, 3 the --fail-on gate tripped, 1 anything else.
    """


@cli.command()
@click.argument("config", required=False)
@click.option("--out", required=True, metavar="DIR", help="The run folder. It may hold {date}, {month} or {time}.")
@click.option("--real", metavar="PATH", help="The real data.")
@click.option("--synthetic", multiple=True, metavar="[NAME=]PATH", help="A synthetic dataset. Repeat for more.")
@click.option("--holdout", metavar="PATH", help="Real patients that the generator never saw.")
@click.option("--patient", metavar="COLUMN", help="The patient id.")
@click.option("--time", metavar="COLUMN", help="The time of each row.")
@click.option("--step", metavar="STEP", help="Such as 1h, 7d, 1mo, a number or visit.")
@click.option("--by", multiple=True, metavar="COLUMN", help="A covariate that defines subgroups. Repeat for more.")
@click.option("--variable", multiple=True, metavar="COLUMN", help="A variable to audit. Repeat for more.")
@click.option("--baseline", multiple=True, metavar="METHOD", help="A baseline to score too. Repeat for more.")
@click.option("--policy", metavar="NAME", help="The output rules for release/: a policy's name or file.")
@_seed
@click.option("--previous", metavar="DIR", help="Compare with this run, or with the latest run in this folder.")
@click.option("--fail-on", type=click.Choice(["differs", "unclear"]), help="Exit 3 on this verdict or a worse one.")
@_overwrite
@click.option("--no-report", is_flag=True, help="Write the tables only: no report and no release folder.")
def audit(
    config: str | None,
    out: str,
    previous: str | None,
    fail_on: str | None,
    overwrite: bool,
    no_report: bool,
    **flags: Any,
) -> int:
    """Audit synthetic datasets against the real one.

    CONFIG is a YAML file, or the manifest.json of a run to repeat. Options override it. Without one, give --real,
    --synthetic, --patient and --time.
    """
    from fidspark.cli.run import audit_to_folder

    if config is None and not flags["real"]:
        raise InputError("There is nothing to audit.", "name a config file, or give --real and --synthetic.")
    spec = _load(config, _overrides(flags))
    if fail_on and (spec.checks == () or not spec.synthetic):
        raise InputError("--fail-on has no verdict to act on.", "audit a synthetic dataset, with at least one check.")
    return audit_to_folder(spec, out, previous=previous, fail_on=fail_on, overwrite=overwrite, reports=not no_report)


@cli.command()
@click.option("--out", default="runs/demo", show_default=True, type=click.Path(file_okay=False), help="The run folder.")
@click.option("--patients", type=click.IntRange(min=100), help="Patients in each dataset.")
def demo(out: str, patients: int | None) -> int:
    """Simulate a cohort and synthetic versions of it, and audit them."""
    from fidspark.cli.run import run_demo

    return run_demo(Path(out), patients)


@cli.command()
@click.argument("config")
@click.option("--method", required=True, help="bootstrap, shuffle-time, random, or permute-P with P in percent.")
@click.option("--out", required=True, metavar="PATH", help="The dataset to write. It must not exist yet.")
@_seed
def baseline(config: str, method: str, out: str, seed: int | None) -> None:
    """Write one baseline as a dataset, in the real table's layout. It holds real values: never release it."""
    from fidspark.plans.baseline import unused_folder, write_baseline
    from fidspark.session import provided_spark

    spec = _load(config, _overrides({"seed": seed, "baseline": (method,)}))
    unused_folder(out, provided_spark())  # before Spark starts
    with Progress() as progress, discreet():
        progress("Starting Spark")
        spark = get_spark()
        progress(f"Writing the {method} baseline")
        write_baseline(spark, spec, method, out)
    say(f"Wrote {out}. It holds real patients' values, so keep it with the real data.")


@cli.command()
@click.argument("table")
def init(table: str) -> None:
    """Print a commented draft config for a table."""
    from fidspark.inputs import draft_config

    with discreet():
        click.echo(draft_config(get_spark(brief=True), table).rstrip("\n"))


@cli.command()
@click.argument("folder", metavar="DIR")
@click.option("--policy", metavar="NAME", help="A policy's name or file. By default, the one that the run used.")
def release(folder: str, policy: str | None) -> None:
    """Rebuild DIR/release under another output policy, without the source data."""
    from fidspark.result import rebuild_release
    from fidspark.session import provided_spark
    from fidspark.store import locate

    run_folder = locate(folder, provided_spark())
    rebuild_release(run_folder, policy)
    say(f"Rebuilt {run_folder.location}/release")


def _load(config: str | None, overrides: dict[str, Any]) -> Any:
    from fidspark.spec import load_spec

    if config and config.endswith(".json") and Path(config).is_file():
        from fidspark.store.manifest import decode

        if manifest := decode(Path(config).read_bytes()):
            return load_spec(manifest["config"], overrides)
    return load_spec(config, overrides)


def _overrides(flags: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, under their config keys."""
    keys = {"by": "covariates", "variable": "variables", "baseline": "baselines"}
    given = {keys.get(flag, flag): value for flag, value in flags.items() if value not in (None, ())}
    given = {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()}
    if time := {key: given.pop(flag) for flag, key in (("time", "column"), ("step", "step")) if flag in given}:
        given["time"] = time
    if "synthetic" in given:
        given["synthetic"] = _named(given["synthetic"])
    return given


def _named(arguments: list[str]) -> dict[str, str]:
    """NAME=PATH, or a path named after its file. A folder such as year=2024 is a path, not a name."""
    named: dict[str, str] = {}
    for argument in arguments:
        name, _, path = argument.partition("=")
        if not path or "/" in name or os.path.lexists(argument):
            literal = [part for part in argument.split("/") if part.strip(".") and not re.search(r"[*?\[{]", part)]
            name, path = re.sub(r"(\.(csv|tsv|txt|parquet|pq|gz|bz2))+$", "", (literal or ["synthetic"])[-1]), argument
        if name in named:
            raise InputError(f"Two synthetic datasets are named '{name}'.", "name each: --synthetic NAME=PATH.")
        named[name] = path
    return named
