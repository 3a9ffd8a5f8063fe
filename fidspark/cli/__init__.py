"""The command line: arguments in, an exit code out."""

import sys
import warnings
from collections.abc import Sequence

import click

from fidspark.cli.commands import cli
from fidspark.cli.terminal import complain, debugging
from fidspark.errors import InputError
from fidspark.failures import describe

FAILED, WRONG_INPUT = 1, 2


def main(arguments: Sequence[str] | None = None) -> None:
    if code := exit_code(arguments):  # a notebook kernel takes even sys.exit(0) for a failure
        sys.exit(code)


def exit_code(arguments: Sequence[str] | None = None) -> int:
    try:
        with warnings.catch_warnings():
            if not debugging():
                warnings.simplefilter("ignore")  # a library's warning may quote a value
            return cli.main(arguments, prog_name="fidspark", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        complain("Interrupted.")
        return FAILED
    except InputError as error:
        complain(str(error))
        return WRONG_INPUT
    except Exception as error:
        if debugging():
            raise getattr(error, "original", error) from None
        complain(f"{describe(error)}\nFIDSPARK_DEBUG=1 shows the whole error, which may quote patient data.")
        return FAILED
