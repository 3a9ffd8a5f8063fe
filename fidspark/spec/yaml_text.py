"""Read YAML with every value as the text that was typed: `NO` is Norway, and `007` is not 7."""

import re
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from fidspark import limits
from fidspark.errors import InputError

# Text copied from a web page has no-break spaces where YAML needs plain ones.
PASTED_SPACES = re.compile(rb"(?m)(?:^|(?<=[:,-]))(?: |\xc2\xa0)+")


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > limits.CONFIG_BYTES:
            raise InputError(
                f"The config {path} is larger than {limits.CONFIG_BYTES:,} bytes.",
                "Check that it is the config and not a table. Shorten code lists with prefixes such as E11*.",
            )
        content = PASTED_SPACES.sub(lambda run: run[0].replace(b"\xc2\xa0", b" "), path.read_bytes())
        config = _plain(yaml.compose(content, Loader=yaml.BaseLoader), count())
    except OSError as error:
        raise InputError(f"The config {path} cannot be read: {error.strerror}.", "Check its path.") from None
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"The config {path} is not valid YAML at line {line}: {error.problem}.",
            "Indent with spaces, close every bracket, and put quotes around text that holds : # * or a comma.",
        ) from None
    except yaml.YAMLError:
        raise InputError(f"The config {path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"The config {path} nests without end.", "Remove the alias that refers to itself.") from None
    if not isinstance(config, dict):
        raise InputError(
            f"The config {path} holds no keys.", "Write lines such as `real: real.csv`; `fidspark init` drafts them."
        )
    return config


def _plain(node: yaml.Node | None, seen: "count[int]") -> Any:
    if next(seen) > limits.CONFIG_BYTES:
        raise InputError("The config's aliases expand past the size limit.", "Use fewer nested aliases.")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, seen) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node and node.value
    entries: dict[str, Any] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"The config has a list or a mapping as a key at line {line}.", "Put the key in quotes.")
        if key.value in entries:
            raise InputError(f"The config gives `{key.value}` a second time at line {line}.", "Keep one of the two.")
        is_blank = isinstance(value, yaml.ScalarNode) and not value.style and value.value in ("", "~", "null")
        entries[key.value] = None if is_blank else _plain(value, seen)
    return {**entries.pop("<<"), **entries} if isinstance(entries.get("<<"), dict) else entries
