"""A folder on the driver's own disk."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from fidspark.errors import InputError
from fidspark.remote_table import RemoteTable
from fidspark.store.folder import Folder
from fidspark.store.parts import write_parts


class LocalFolder(Folder):
    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().resolve()
        self.location = str(self._path)

    def at(self, name: str) -> "LocalFolder":
        return LocalFolder(self._path / name)

    def exists(self, name: str) -> bool:
        return os.path.lexists(self._path / name)

    def children(self) -> list[str]:
        return sorted(child.name for child in self._path.iterdir()) if self._path.is_dir() else []

    def files(self, name: str) -> list[str]:
        found = (path for path in (self._path / name).rglob("*") if path.is_file())
        return sorted(path.relative_to(self._path).as_posix() for path in found)

    def read(self, name: str) -> bytes:
        return (self._path / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        with self._with_parents(name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network disk may report only now that it is full

    def write_parts(self, name: str, table: RemoteTable) -> None:
        write_parts(table, self._path / name)

    def move(self, source: str, target: str) -> None:
        (self._path / source).replace(self._with_parents(target))

    def remove(self, name: str) -> None:
        path = self._path / name
        if not path.is_dir():
            path.unlink(missing_ok=True)
        elif not path.is_symlink() and not any(path.iterdir()):
            path.rmdir()

    def remove_tree(self, name: str) -> None:
        shutil.rmtree(self._path / name, ignore_errors=True)  # a killed run's Spark may still be writing there

    def make_private(self, name: str) -> None:
        path = self._with_parents(name)
        path.mkdir(mode=0o700, exist_ok=True)
        with contextlib.suppress(PermissionError):  # mounted volumes have access rules of their own
            path.chmod(0o700)

    @contextlib.contextmanager
    def lock(self) -> Iterator[bool]:
        self._path.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":
            yield False
            return
        descriptor = os.open(self._path, os.O_RDONLY)
        try:
            yield self._take_lock(descriptor)
        finally:
            os.close(descriptor)

    def _take_lock(self, descriptor: int) -> bool:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run is writing to {self.location}.", "wait for it to finish, or choose another folder."
            ) from None
        except OSError:  # NFS and FUSE mounts cannot lock a folder
            return False
        return True

    def _with_parents(self, name: str) -> Path:
        path = self._path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
