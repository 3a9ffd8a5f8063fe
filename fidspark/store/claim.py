"""Puts a run in its folder so that a kill, a full disk or a rival run never leaves a mixture that looks finished.

A run is written whole into a hidden draft folder, with its manifest. Renaming the draft's marker from `writing` to
`placing` is the point of no return: before it the draft can be thrown away, and after it the remaining steps only
move and delete files and can be repeated, so the next run completes them if this one dies.
"""

import contextlib
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from fidspark.errors import InputError
from fidspark.remote_table import RemoteTable
from fidspark.store.folder import Folder
from fidspark.store.manifest import INTERNAL, MANIFEST, RELEASE, encode, is_run_file, read_manifest

DRAFT_PREFIX = ".fidspark-draft-"
PATIENCE_SECONDS = 120.0  # how long a rival may take over placing its files before it is taken for dead
_WRITING, _PLACING, _REPLACED = "writing", "placing", "replaced.json"


class Claim:
    """The right to write one run to a folder."""

    def __init__(self, folder: Folder, draft: str, overwrite: bool) -> None:
        self.folder = folder
        self._draft = draft
        self._overwrite = overwrite
        self._files: list[str] = []

    def stage(self, name: str, content: bytes) -> None:
        if not is_run_file(name):
            raise ValueError("a run's files belong under internal/ or release/")
        self.folder.write(f"{self._draft}/{name}", content)
        self._files.append(name)

    def stage_parts(self, name: str, table: RemoteTable) -> None:
        self.folder.write_parts(f"{self._draft}/{name}", table)
        written = self.folder.at(self._draft).files(name)
        self._files += [part for part in written if part.endswith(".parquet")]

    def finish(self, about: Mapping[str, Any], keep: Iterable[str] = ()) -> None:
        """Makes the staged files, and those to `keep` from the run that is there, the folder's finished run."""
        folder, draft = self.folder, self._draft
        if not folder.exists(f"{draft}/{_WRITING}"):
            raise InputError(
                f"A later run took over {folder.location}, so this one was not saved.", "give each run its own folder."
            )
        ours = _replaceable_files(folder, self._overwrite)
        for name in self._files:
            if name not in ours and folder.exists(name):
                raise InputError(f"{folder.location}/{name} was not written by fidspark.", "move it, and run again.")
        folder.write(f"{draft}/{MANIFEST}", encode(about, [*self._files, *keep]))
        folder.make_private(INTERNAL)
        folder.move(f"{draft}/{_WRITING}", f"{draft}/{_PLACING}")
        _place(folder, draft)


@contextlib.contextmanager
def claim(folder: Folder, overwrite: bool) -> Iterator[Claim]:
    """Claims the folder at once, so that a wrong one is refused before the work starts."""
    draft = f"{DRAFT_PREFIX}{uuid.uuid4().hex}"
    with contextlib.ExitStack() as stack:
        try:
            alone = stack.enter_context(folder.lock())
            stack.callback(_discard, folder, draft)
            if not _drafts(folder):
                _replaceable_files(folder, overwrite)
            # The marker comes before the look for rivals, so that of two runs at least one sees the other.
            folder.write(f"{draft}/{_WRITING}", b"")
            folder.make_private(f"{draft}/{INTERNAL}")
            for rival in set(_drafts(folder)) - {draft}:
                overwrite |= _settle(folder, rival, alone)
            _replaceable_files(folder, overwrite)
        except OSError as error:
            raise InputError(
                f"Cannot write to {folder.location}: {error.strerror or error}.", "choose a folder that you can write."
            ) from None
        yield Claim(folder, draft, overwrite)


def _drafts(folder: Folder) -> list[str]:
    return [name for name in folder.children() if name.startswith(DRAFT_PREFIX)]


def _replaceable_files(folder: Folder, overwrite: bool) -> set[str]:
    """The files of the run that is there. Refuses a folder that this run has no right to."""
    if not folder.exists(MANIFEST):
        if others := folder.files(INTERNAL) + folder.files(RELEASE):
            raise InputError(
                f"{folder.location} has no finished run, but holds {others[0]}.", "choose another folder, or move it."
            )
        return set()
    manifest = read_manifest(folder)
    if not overwrite:
        raise InputError(
            f"{folder.location} already holds a finished run.",
            "add --overwrite to replace it, or choose another folder, such as runs/{date}.",
        )
    return set(manifest["files"])


def _settle(folder: Folder, draft: str, dead: bool) -> bool:
    """Clears away another run's draft. True if that gave the folder its first run, which a retry may then replace."""
    folder.remove(f"{draft}/{_WRITING}")  # if that run is alive, it can no longer pass the point of no return
    deadline = time.monotonic() + (0 if dead else PATIENCE_SECONDS)
    while _is_placing(folder, draft) and time.monotonic() < deadline:
        time.sleep(0.2)
    if not _is_placing(folder, draft):
        folder.remove_tree(draft)
        return False
    first = not folder.exists(MANIFEST) and not folder.exists(f"{draft}/{_REPLACED}")
    _place(folder, draft)
    return first


def _is_placing(folder: Folder, draft: str) -> bool:
    return folder.exists(f"{draft}/{_PLACING}") and folder.exists(f"{draft}/{MANIFEST}")


def _place(folder: Folder, draft: str) -> None:
    files = read_manifest(folder, f"{draft}/{MANIFEST}")["files"]
    replaced = f"{draft}/{_REPLACED}"
    if folder.exists(MANIFEST):
        folder.move(MANIFEST, replaced)
    if folder.exists(replaced):
        stale = set(read_manifest(folder, replaced)["files"]) - set(files)
        parents = {str(parent) for name in stale for parent in PurePosixPath(name).parents} - {".", INTERNAL}
        for name in sorted(stale | parents, reverse=True):
            folder.remove(name)
    for name in files:
        if folder.exists(f"{draft}/{name}"):
            folder.move(f"{draft}/{name}", name)
    folder.move(f"{draft}/{MANIFEST}", MANIFEST)
    folder.remove_tree(draft)


def _discard(folder: Folder, draft: str) -> None:
    with contextlib.suppress(OSError):  # the error that ended the run matters more, and the next run clears up
        if not _is_placing(folder, draft):
            folder.remove_tree(draft)
