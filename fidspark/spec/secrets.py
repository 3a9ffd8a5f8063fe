"""Take secrets from the environment, and keep them out of the manifest and of messages."""

import os
import re
from collections.abc import Mapping

VARIABLE = re.compile(r"\$\{(\w+)\}")
# Connectors name their secrets in endless ways, so it is the harmless options that are listed.
HARMLESS = re.compile(
    r"dbtable|query|driver|fetchsize|partitioncolumn|(lower|upper)bound|numpartitions|(version|timestamp)asof"
    r"|mergeschema|basepath|pathglobfilter|recursivefilelookup|prefertimestampntz|multiline|header|inferschema"
    r"|sep|delimiter|quote|escape|comment|encoding|charset|nullvalue|linesep",
    re.IGNORECASE,
)


def expand(text: str) -> str:
    unset = [name for name in VARIABLE.findall(text) if name not in os.environ]
    if unset:
        raise ValueError(f"set the environment variable {unset[0]}")
    return VARIABLE.sub(lambda found: os.environ[found[1]], text)


def hide_option(key: str, value: str) -> str:
    """A value that may be secret becomes a reference to the environment, so that the config still loads."""
    is_plain_url = key.lower() == "url" and not re.search(r"[@=]", re.sub(r"=\$\{\w+\}", "", value))
    if HARMLESS.fullmatch(key) or VARIABLE.fullmatch(value) or is_plain_url:
        return value
    return "${FIDSPARK_" + re.sub(r"\W", "_", key).upper() + "}"


def hide_in_path(path: str) -> str:
    return re.sub(r"(?<=://)[^/@:]*:[^@]*@|\?[^/]*=.*", "", path) if "://" in path else path


def scrub(message: str, options: Mapping[str, str]) -> str:
    for key, value in options.items():
        if not HARMLESS.fullmatch(key):
            from_environment = [os.environ.get(name, "") for name in VARIABLE.findall(value)]
            for secret in filter(None, [*VARIABLE.split(value)[::2], *from_environment]):
                message = message.replace(secret, "***")
    return message
