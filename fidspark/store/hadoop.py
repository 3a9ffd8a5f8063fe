"""A folder on any filesystem that Spark can reach, with Spark's own credentials."""

import contextlib
from collections.abc import Iterator
from typing import Any, cast

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from fidspark.remote_table import RemoteTable
from fidspark.store.folder import Folder


@contextlib.contextmanager
def _as_os_errors() -> Iterator[None]:
    """These calls handle paths and finished bytes, so their messages cannot quote a record."""
    try:
        yield
    except Py4JJavaError as error:
        raise OSError(error.java_exception.getMessage()) from None
    except PySparkException as error:
        raise OSError(str(error)) from None


def default_filesystem(spark: SparkSession) -> str:
    return str(_hadoop_settings(spark).get("fs.defaultFS"))


def _hadoop_settings(spark: SparkSession) -> Any:
    return spark._jsparkSession.sessionState().newHadoopConf()


class HadoopFolder(Folder):
    @_as_os_errors()
    def __init__(self, spark: SparkSession, location: str) -> None:
        self._spark = spark
        self._java = cast(Any, spark._jvm)
        self._new_path = self._java.org.apache.hadoop.fs.Path
        path = self._new_path(location)
        self._filesystem = path.getFileSystem(_hadoop_settings(spark))
        self.location = self._filesystem.makeQualified(path).toString()

    def at(self, name: str) -> "HadoopFolder":
        return HadoopFolder(self._spark, self._path(name).toString())

    @_as_os_errors()
    def exists(self, name: str) -> bool:
        return bool(self._filesystem.exists(self._path(name)))

    def children(self) -> list[str]:
        return sorted(self._list("."))

    def files(self, name: str) -> list[str]:
        found = []
        for child, is_folder in self._list(name).items():
            found += self.files(f"{name}/{child}") if is_folder else [f"{name}/{child}"]
        return sorted(found)

    @_as_os_errors()
    def read(self, name: str) -> bytes:
        with contextlib.closing(self._filesystem.open(self._path(name))) as stream:
            return bytes(self._java.org.apache.commons.io.IOUtils.toByteArray(stream))

    @_as_os_errors()
    def write(self, name: str, content: bytes) -> None:
        with contextlib.closing(self._filesystem.create(self._path(name), True)) as stream:
            stream.write(bytearray(content))

    def write_parts(self, name: str, table: RemoteTable) -> None:
        table.frame.write.parquet(self._path(name).toString())

    @_as_os_errors()
    def move(self, source: str, target: str) -> None:
        destination = self._path(target)
        self._filesystem.mkdirs(destination.getParent())
        if self.exists(source):
            self.remove(target)  # Hadoop's rename does not replace
        if not self._filesystem.rename(self._path(source), destination):
            raise OSError(f"could not move {source} to {target} in {self.location}")

    @_as_os_errors()
    def remove(self, name: str) -> None:
        if not self._list(name):
            self._filesystem.delete(self._path(name), False)

    @_as_os_errors()
    def remove_tree(self, name: str) -> None:
        self._filesystem.delete(self._path(name), True)

    def make_private(self, name: str) -> None:
        """Executors may write as another user, so access is left to the location's rules."""

    @_as_os_errors()
    def _list(self, name: str) -> dict[str, bool]:
        """Each child's name, and whether it is a folder."""
        path = self._path(name)
        if not self._filesystem.isDirectory(path):
            return {}
        return {status.getPath().getName(): status.isDirectory() for status in self._filesystem.listStatus(path)}

    def _path(self, name: str) -> Any:
        return self._new_path(f"{self.location}/{name}")
