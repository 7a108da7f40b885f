"""Write outputs so that a failure, a full disk or a kill leaves the earlier files whole.

with atomic.writing(path) as draft:
    draft.write_text(html, encoding="utf-8")

with atomic.writing_all([model_path, report_path]) as (model_draft, report_draft):
    save(model, model_draft)
    report_draft.write_text(html, encoding="utf-8")
"""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from edutree.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_DRAFT_PREFIX = ".partial-"


@contextmanager
def writing(path: PathLike) -> Iterator[Path]:
    """Yield a draft with the suffix of `path`, which replaces `path` if the block succeeds."""
    if Path(path).name.startswith(_DRAFT_PREFIX):
        # Already the draft of an enclosing block, which will publish it and report errors.
        yield Path(path)
    else:
        with writing_all([path]) as (draft,):
            yield draft


@contextmanager
def writing_all(paths: Sequence[PathLike]) -> Iterator[list[Path]]:
    """Yield a draft for each path. All are published if the block succeeds, and else none.

    Missing folders are made, links are followed, and a replaced file keeps its permissions.
    """
    targets = [Path(os.path.realpath(Path(path).expanduser())) for path in paths]
    try:
        with ExitStack() as cleanup:
            drafts = [_new_draft(target, cleanup) for target in targets]
            yield drafts
            for draft in drafts:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            _publish(drafts, targets, cleanup)
    except OSError as error:
        raise InputError(
            f"Could not write {', '.join(map(str, paths))}: {error.strerror or error}. Nothing was "
            "changed. Check that the disk has room, that you may write there and that no other "
            "program has the file open."
        ) from error


def _new_draft(target: Path, cleanup: ExitStack) -> Path:
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is a folder or a device. Give the name of a file to write.")
    for folder in reversed(target.parents):
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            cleanup.callback(_remove_if_empty, folder)
    draft = target.with_name(
        f"{_DRAFT_PREFIX}{secrets.token_hex(6)}{''.join(target.suffixes[-2:])}"
    )
    draft.touch(exist_ok=False)
    cleanup.callback(draft.unlink, missing_ok=True)
    if target.exists():
        # Before anything is written, so that a private file's successor is never readable.
        shutil.copymode(target, draft)
    return draft


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _publish(drafts: list[Path], targets: list[Path], cleanup: ExitStack) -> None:
    """Rename each draft. Windows refuses while a file is open, so earlier renames can be undone."""
    backups = {
        target: shutil.copyfile(target, _new_draft(target, cleanup))
        for target in targets[:-1]
        if target.exists()
    }
    with ExitStack() as undo:
        for draft, target in zip(drafts[:-1], targets[:-1], strict=True):
            draft.replace(target)
            if target in backups:
                undo.callback(backups[target].replace, target)
            else:
                undo.callback(target.unlink)
        drafts[-1].replace(targets[-1])
        undo.pop_all()
