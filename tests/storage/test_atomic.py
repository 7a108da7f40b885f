import errno
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from edutree import InputError
from edutree.storage import atomic

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links and limits")


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "earlier.csv"
    path.write_text("earlier")
    return path


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_set_appears_together(earlier, tmp_path):
    paths = [earlier, tmp_path / "new" / "deep" / "report.html"]
    with atomic.writing_all(paths, overwrite=True) as drafts:
        for draft in drafts:
            with atomic.writing(draft, overwrite=True) as inner:
                inner.write_text("later")
        assert earlier.read_text() == "earlier" and not paths[1].exists()
    assert [path.read_text() for path in paths] == ["later", "later"]
    assert not list(tmp_path.rglob(".partial*"))


def test_an_interruption_leaves_no_trace(earlier, tmp_path):
    paths = [earlier, tmp_path / "new" / "report.html"]
    with pytest.raises(KeyboardInterrupt), atomic.writing_all(paths, overwrite=True) as drafts:
        drafts[0].write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"earlier.csv": "earlier"}


def test_a_refused_rename_undoes_the_others(earlier, tmp_path, monkeypatch):
    rename = Path.replace

    def refuse_last(draft, target):
        if target.name == "open.xlsx":
            raise PermissionError(errno.EACCES, "Permission denied")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", refuse_last)
    paths = [earlier, tmp_path / "new.csv", tmp_path / "open.xlsx"]
    with (
        pytest.raises(InputError, match="Permission denied"),
        atomic.writing_all(paths, overwrite=True) as drafts,
    ):
        drafts[0].write_text("later")
    assert contents(tmp_path) == {"earlier.csv": "earlier"}


def test_a_name_that_is_taken_is_refused_before_the_work(earlier, tmp_path):
    for path in (earlier, tmp_path / "absent/../earlier.csv"):
        with pytest.raises(InputError, match="`overwrite=True`"):
            atomic.writing_all([tmp_path / "new.csv", path]).__enter__()
    assert contents(tmp_path) == {"earlier.csv": "earlier"}


@pytest.fixture(params=["hard links", "no hard links"])
def file_system(request, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path, file_system):
    paths = [tmp_path / "model", tmp_path / "report"]
    with pytest.raises(InputError, match="report already exists"), atomic.writing_all(paths):
        paths[1].write_text("theirs")
    assert contents(tmp_path) == {"report": "theirs"}


def test_of_runs_at_once_one_writes_every_file(tmp_path, file_system):
    paths, runs = [tmp_path / "out" / name for name in "abc"], "1234"
    all_drafted = threading.Barrier(len(runs), timeout=30)

    def write(text):
        with suppress(InputError):
            with atomic.writing_all(paths) as drafts:
                for draft in drafts:
                    draft.write_text(text)
                all_drafted.wait()
            return text

    with ThreadPoolExecutor(len(runs)) as pool:
        (winner,) = filter(None, pool.map(write, runs))
    assert contents(tmp_path / "out") == dict.fromkeys("abc", winner)


@posix
def test_a_dangling_link_takes_its_name(tmp_path, file_system):
    link = tmp_path / "link.csv"
    with pytest.raises(InputError, match="already exists"), atomic.writing(link):
        link.symlink_to(tmp_path / "elsewhere.csv")
    with pytest.raises(InputError, match="already exists"):
        atomic.check_writable([link], overwrite=False)
    assert list(tmp_path.iterdir()) == [link] and link.is_symlink()


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="is a folder"), atomic.writing(tmp_path):
        pass


@posix
def test_links_are_followed_and_modes_kept(earlier, tmp_path):
    earlier.chmod(0o600)
    (tmp_path / "link.csv").symlink_to(earlier)
    with atomic.writing(tmp_path / "link.csv", overwrite=True) as draft:
        draft.write_text("later")
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("later", 0o600)


def test_a_kill_leaves_the_earlier_file_whole(earlier):
    script = """
import sys
from edutree.storage import atomic
with atomic.writing(sys.argv[1], overwrite=True) as draft:
    draft.write_text("half")
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, earlier], **pipes) as writer:
        assert writer.stdout.readline()
        writer.kill()
    assert earlier.read_text() == "earlier"


@posix
def test_a_full_disk_leaves_the_earlier_files_whole(tmp_path):
    """A limit on the size of files makes a write fail part of the way, as a full disk does."""
    script = """
import resource, sys
from pathlib import Path
import numpy as np, pandas as pd
from edutree import InputError, save, write_table
from edutree.encoding import Schema
frame = pd.DataFrame({"a": np.random.default_rng(0).random(5000).astype(str)})
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
for path in Path(sys.argv[1]).iterdir():
    try:
        save(Schema.of(frame), path) if path.suffix == ".edutree" else write_table(frame, path)
    except InputError as error:
        print(error)
"""
    names = ["a.csv", "a.xlsx", "a.parquet", "a.edutree"]
    for name in names:
        (tmp_path / name).write_text("earlier")
    output = subprocess.check_output([sys.executable, "-B", "-c", script, tmp_path], text=True)
    assert output.count("Check that the disk has room") == len(names)
    assert contents(tmp_path) == dict.fromkeys(names, "earlier")
