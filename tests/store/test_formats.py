"""A folder in each released format opens whole."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from fidspark import store
from fidspark.errors import InputError

VALUES = {"text": "a", "integer": 7, "real": 0.25, "boolean": True, "texts": ["a"], "reals": [0.25]}
TABLES = yaml.safe_load(Path(__file__).with_name("format_1.yaml").read_text(encoding="utf-8"))
ROWS = {
    name: {column: VALUES[kind] for kind, columns in kinds.items() for column in columns}
    for name, kinds in TABLES.items()
}


def stored(folder, version):
    (folder / "internal").mkdir()
    for name, row in ROWS.items():
        pq.write_table(pa.Table.from_pylist([row]), folder / f"internal/{name}.parquet")
    files = [f"internal/{name}.parquet" for name in ROWS]
    manifest = {"format": "fidspark-run", "format_version": version, "previous": {}, "files": files}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return store.locate(folder)


def test_format_1_keeps_every_value(tmp_path):
    tables = store.open_run(stored(tmp_path, 1)).tables()
    for name, row in ROWS.items():
        assert pa.Table.from_pandas(tables[name][list(row)]).to_pylist() == [row]


def test_a_later_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="upgrade"):
        store.open_run(stored(tmp_path, 999))
