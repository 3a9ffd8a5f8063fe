import contextlib
import errno
import itertools
import json
import os
import subprocess
import sys
from importlib import import_module

import pytest

from fidspark.errors import InputError
from fidspark.store import claim, open_run
from fidspark.store.local import LocalFolder

FILES = {
    "old": ["internal/scores.parquet", "internal/patients.parquet/old.parquet", "release/old/a.csv"],
    "new": ["internal/scores.parquet", "internal/patients.parquet/new.parquet", "release/b.csv"],
    "retry": ["internal/scores.parquet", "release/c.csv"],
}


class Killed(BaseException):
    pass


class Unlockable(LocalFolder):
    """Like HDFS, an object store or NFS."""

    def lock(self):
        return contextlib.nullcontext(False)


def stage(claimed, run):
    for name in FILES[run]:
        claimed.stage(name, run.encode())


def write(folder, run, overwrite=False):
    with claim(folder, overwrite) as claimed:
        stage(claimed, run)
        claimed.finish({"name": run})


def contents(path):
    return {file.relative_to(path).as_posix(): file.read_text() for file in path.rglob("*") if file.is_file()}


def finished_run(path):
    """The name of the run that looks finished, having checked that it is whole and unmixed."""
    found = {name: text for name, text in contents(path).items() if not name.startswith(".")}
    if "manifest.json" not in found:
        return None
    run = json.loads(found.pop("manifest.json"))["name"]
    assert found == dict.fromkeys(FILES[run], run)
    return run


def failing(folder, methods, after, error):
    """Lets `after` changes through, and then none."""
    calls = itertools.count()

    def guard(method):
        def guarded(*arguments):
            if next(calls) >= after:
                raise error
            return method(*arguments)

        return guarded

    for name in methods:
        setattr(folder, name, guard(getattr(folder, name)))
    return folder


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(import_module("fidspark.store.claim"), "PATIENCE_SECONDS", 0)


def test_a_finished_run_is_replaced_only_with_overwrite(tmp_path):
    write(LocalFolder(tmp_path), "old")
    with pytest.raises(InputError, match="--overwrite"), claim(LocalFolder(tmp_path), overwrite=False):
        pytest.fail("the refusal must come before the work")
    assert finished_run(tmp_path) == "old"
    write(LocalFolder(tmp_path), "new", overwrite=True)
    assert finished_run(tmp_path) == "new"
    assert not (tmp_path / "release/old").exists()


@pytest.mark.parametrize("kind", [LocalFolder, Unlockable])
@pytest.mark.parametrize("earlier", [None, "old"])
def test_a_kill_at_any_step_leaves_no_mixture_and_the_same_command_then_works(tmp_path, kind, earlier):
    seen = set()
    for step in itertools.count():
        path = tmp_path / str(step)
        if earlier:
            write(kind(path), earlier)
        changes = ["write", "move", "remove", "remove_tree", "make_private"]
        with contextlib.suppress(Killed):
            write(failing(kind(path), changes, step, Killed), "new", overwrite=bool(earlier))
        seen.add(run := finished_run(path))
        if run == "new":
            break
        if earlier and run is None:
            assert list(contents(path).values()).count("new") == len(FILES["new"]), "the old run went too soon"
        write(kind(path), "retry", overwrite=bool(earlier))
        assert finished_run(path) == "retry"
        assert sorted(child.name for child in path.iterdir()) == ["internal", "manifest.json", "release"]
    assert seen == {earlier, None, "new"}


@pytest.mark.parametrize("writes", range(1, len(FILES["new"]) + 2))
def test_a_full_disk_leaves_the_earlier_run_and_nothing_else(tmp_path, writes):
    write(LocalFolder(tmp_path), "old")
    before = contents(tmp_path)
    full = failing(LocalFolder(tmp_path), ["write"], writes, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(OSError, match="No space"):
        write(full, "new", overwrite=True)
    assert contents(tmp_path) == before


def test_a_live_process_keeps_others_out_and_a_killed_one_does_not(tmp_path):
    write(LocalFolder(tmp_path), "old")
    script = (
        "import sys; from fidspark.store import claim, locate\n"
        "with claim(locate(sys.argv[1]), True) as claimed:\n"
        "    claimed.stage('internal/scores.parquet', b'half'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="Another run is writing"):
            write(LocalFolder(tmp_path), "new", overwrite=True)
        other.kill()
    assert finished_run(tmp_path) == "old"
    write(LocalFolder(tmp_path), "retry", overwrite=True)
    assert "half" not in contents(tmp_path).values()


@pytest.mark.parametrize("later_ends_first", [True, False])
def test_without_a_lock_the_later_of_two_runs_wins_whole(tmp_path, later_ends_first):
    with claim(Unlockable(tmp_path), True) as first, claim(Unlockable(tmp_path), True) as later:
        stage(first, "old")
        stage(later, "new")
        if later_ends_first:
            later.finish({"name": "new"})
        with pytest.raises(InputError, match="took over"):
            first.finish({"name": "old"})
        if not later_ends_first:
            later.finish({"name": "new"})
    assert finished_run(tmp_path) == "new"


def test_other_files_survive_an_overwrite(tmp_path):
    write(LocalFolder(tmp_path), "old")
    notes = ["notes.txt", "internal/notes.txt", "internal/patients.parquet/notes.txt", "release/old/notes.txt"]
    for name in notes:
        (tmp_path / name).write_text("mine")
    write(LocalFolder(tmp_path), "retry", overwrite=True)
    assert sorted(name for name, text in contents(tmp_path).items() if text == "mine") == sorted(notes)


@pytest.mark.parametrize(
    ("earlier", "name"), [(None, "manifest.json"), (None, "internal/scores.parquet"), ("old", "release/b.csv")]
)
def test_another_file_in_the_way_is_not_overwritten(tmp_path, earlier, name):
    if earlier:
        write(LocalFolder(tmp_path), earlier)
    LocalFolder(tmp_path).write(name, b'{"mine": 1}')
    before = contents(tmp_path)
    with pytest.raises(InputError, match=name):
        write(LocalFolder(tmp_path), "new", overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("edit", "message"), [({"files": ["internal/../notes.txt"]}, "damaged"), ({"format_version": 2}, "upgrade")]
)
def test_a_manifest_that_cannot_be_trusted_is_refused(tmp_path, edit, message):
    write(LocalFolder(tmp_path), "old")
    manifest = open_run(LocalFolder(tmp_path)).manifest | edit
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=message):
        write(LocalFolder(tmp_path), "new", overwrite=True)


def test_internal_files_are_private_from_the_first_byte(tmp_path):
    umask = os.umask(0)
    try:
        with claim(LocalFolder(tmp_path), False) as claimed:
            stage(claimed, "old")
            assert [folder.stat().st_mode & 0o777 for folder in tmp_path.glob(".*/internal")] == [0o700]
            claimed.finish({})
    finally:
        os.umask(umask)
    assert (tmp_path / "internal").stat().st_mode & 0o777 == 0o700
    assert (tmp_path / "release").stat().st_mode & 0o777 == 0o777
