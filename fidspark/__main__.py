"""`python -m fidspark`."""

from fidspark.cli import main

main()
