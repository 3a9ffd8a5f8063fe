"""Time fidspark as whole processes and print Markdown. Run it from the checkout, on an otherwise idle Linux machine."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from scripts.bench import reference, scaling, width
from scripts.bench.data import Store
from scripts.bench.shapes import SHAPES


def main() -> None:
    shared = argparse.ArgumentParser(add_help=False)
    folder = Path(tempfile.gettempdir(), "bench")
    shared.add_argument("--data", type=Path, default=folder, help="keeps generated data, outputs and logs")
    parser = argparse.ArgumentParser(prog="python -m scripts.bench", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(function: object, name: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, parents=[shared], help=function.__doc__, description=function.__doc__)
        added.set_defaults(function=function)
        return added

    options = command(reference.reference, "reference")
    options.add_argument("--patients", type=int, default=1_000_000, help="a side")
    options.add_argument("--fraction", type=int, default=5_000, help="patients a side on which the peers are timed")
    options.add_argument("--peers", nargs="*", choices=reference.PEERS, default=list(reference.PEERS))

    options = command(scaling.growth, "growth")
    options.add_argument("--patients", type=int, nargs="+", default=[100_000, 1_000_000, 10_000_000], help="a side")

    options = command(scaling.dtw, "dtw")
    options.add_argument("--pairs", type=int, default=100_000, help="patients a side for all pairs; 0 skips it")
    options.add_argument("--clustered", type=int, default=300_000, help="trajectories in all for k-means; 0 skips it")

    options = command(scaling.demo, "demo")
    options.add_argument("--repeats", type=int, default=2)

    options = command(width.width, "width")
    options.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options.add_argument("--routes", nargs="*", choices=width.ROUTES, default=list(width.ROUTES))
    options.add_argument("--scale", type=float, default=1, help="multiplies each shape's patients")

    given = vars(parser.parse_args())
    print(_machine())
    given.pop("function")(Store(given.pop("data").resolve()), **given)


def _machine() -> str:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    processor = models[0].partition(":")[2].strip() if models else platform.machine()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("pyspark", "pandas", "tslearn"))
    return f"{os.cpu_count()} cores ({processor}), {memory:.0f} GB; Python {platform.python_version()}, {libraries}."


if __name__ == "__main__":
    main()
