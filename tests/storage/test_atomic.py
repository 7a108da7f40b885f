import errno
import os
import subprocess
import sys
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
    with atomic.writing_all(paths) as drafts:
        for draft in drafts:
            with atomic.writing(draft) as inner:
                inner.write_text("later")
        assert earlier.read_text() == "earlier" and not paths[1].exists()
    assert [path.read_text() for path in paths] == ["later", "later"]
    assert not list(tmp_path.rglob(".partial*"))


def test_an_interruption_leaves_no_trace(earlier, tmp_path):
    paths = [earlier, tmp_path / "new" / "report.html"]
    with pytest.raises(KeyboardInterrupt), atomic.writing_all(paths) as drafts:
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
    with pytest.raises(InputError, match="Permission denied"), atomic.writing_all(paths) as drafts:
        drafts[0].write_text("later")
    assert contents(tmp_path) == {"earlier.csv": "earlier"}


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="is a folder"), atomic.writing(tmp_path):
        pass


@posix
def test_links_are_followed_and_modes_kept(earlier, tmp_path):
    earlier.chmod(0o600)
    (tmp_path / "link.csv").symlink_to(earlier)
    with atomic.writing(tmp_path / "link.csv") as draft:
        draft.write_text("later")
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("later", 0o600)


def test_a_kill_leaves_the_earlier_file_whole(earlier):
    script = """
import sys
from edutree.storage import atomic
with atomic.writing(sys.argv[1]) as draft:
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
