"""What the store needs from a filesystem."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext

from fidspark.remote_table import RemoteTable


class Folder(ABC):
    """A folder that may not exist yet. Names are relative, with forward slashes. Failures are OSErrors.

    Only single files are ever moved, since an object store cannot rename a folder safely.
    """

    location: str

    @abstractmethod
    def at(self, name: str) -> "Folder": ...

    @abstractmethod
    def exists(self, name: str) -> bool: ...

    @abstractmethod
    def children(self) -> list[str]:
        """The names directly inside."""

    @abstractmethod
    def files(self, name: str) -> list[str]:
        """Every file at any depth under `name`, named relative to this folder."""

    @abstractmethod
    def read(self, name: str) -> bytes: ...

    @abstractmethod
    def write(self, name: str, content: bytes) -> None: ...

    @abstractmethod
    def write_parts(self, name: str, table: RemoteTable) -> None:
        """Writes a folder of Parquet files."""

    @abstractmethod
    def move(self, source: str, target: str) -> None:
        """Moves a file, replacing the target."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """Removes a file or an empty folder. Anything else is left alone."""

    @abstractmethod
    def remove_tree(self, name: str) -> None: ...

    @abstractmethod
    def make_private(self, name: str) -> None:
        """Keeps other users out of a subfolder, where that is not the job of the location's own access rules."""

    def lock(self) -> AbstractContextManager[bool]:
        """Takes a lock that dies with the process and gives True, or gives False if there is no such lock here."""
        return nullcontext(False)
