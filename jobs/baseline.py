"""`spark-submit [OPTIONS] jobs/baseline.py ARGUMENTS` is `fidspark baseline ARGUMENTS` on that Spark."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parent.parent))  # a checkout that is not installed
    from fidspark.cli import main

    main(["baseline", *sys.argv[1:]])
