import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

import fidspark
from fidspark.kernels import jit

SLOPE_AND_CACHE_HITS = """
import numpy as np
from fidspark.kernels import ragged, trend
assert ".zip" in trend.__file__
print(trend.quadratic(np.arange(3), ragged.Ragged.of([[1, 3, 5]]))[0][0], len(trend._fit.stats.cache_hits))
"""


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    """Where the cache goes when nothing can be made in the home folder, even by root."""
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    jit.cache_folder.cache_clear()
    yield tmp_path / f"fidspark-kernels-{os.getuid()}"
    jit.cache_folder.cache_clear()


def test_without_a_home_the_cache_is_a_private_temporary_folder(homeless):
    assert jit.cache_folder() == homeless
    assert homeless.stat().st_mode & 0o777 == 0o700


def test_numba_cache_dir_comes_first(homeless, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(homeless.parent / "chosen"))
    assert jit.cache_folder().parent.name == "chosen"


def test_a_link_is_not_followed(homeless):
    (homeless.parent / "elsewhere").mkdir()
    homeless.symlink_to(homeless.parent / "elsewhere")
    assert jit.cache_folder() is None


def test_a_folder_others_can_write_to_is_not_used_and_kernels_still_run(homeless):
    homeless.mkdir()
    homeless.chmod(0o777)

    @jit.kernel
    def is_nan(number):
        return number != number

    assert is_nan(np.nan)
    assert not list(homeless.iterdir())


def test_a_zip_is_compiled_once_wherever_it_is_shipped(homeless):
    package, outputs = Path(fidspark.__file__).parent, []
    for name in ("first.zip", "second.zip"):
        with zipfile.ZipFile(homeless.parent / name, "w") as archive:
            for source in package.rglob("*.py"):
                archive.write(source, source.relative_to(package.parent))
        command, environment = (
            [sys.executable, "-c", SLOPE_AND_CACHE_HITS],
            os.environ | {"PYTHONPATH": archive.filename},
        )
        outputs.append(subprocess.check_output(command, env=environment, cwd=homeless.parent, text=True).split())
    assert outputs == [["2.0", "0"], ["2.0", "1"]]
