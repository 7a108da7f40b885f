"""Write outputs so that no file is lost: not to a failure, a full disk, a kill or a second run.

with atomic.writing(path, overwrite=overwrite) as draft:
    draft.write_text(html, encoding="utf-8")

with atomic.writing_all([model_path, report_path], overwrite=overwrite) as (model, report):
    save(study, model)
    report.write_text(html, encoding="utf-8")
"""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from edutree.errors import InputError
from edutree.wording import listed

PathLike: TypeAlias = str | os.PathLike[str]

_DRAFT_PREFIX = ".partial-"


@contextmanager
def writing(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a draft with the suffix of `path`, which becomes `path` if the block succeeds."""
    if overwrite and Path(path).name.startswith(_DRAFT_PREFIX):
        # Already the draft of an enclosing block, which will publish it and report errors.
        yield Path(path)
    else:
        with writing_all([path], overwrite=overwrite) as (draft,):
            yield draft


@contextmanager
def writing_all(paths: Sequence[PathLike], *, overwrite: bool = False) -> Iterator[list[Path]]:
    """Yield a draft for each path. All are published if the block succeeds, and else none.

    Missing folders are made. Without `overwrite`, a name that is taken is refused, both now and
    when the drafts are published. With it, links are followed and files keep their permissions.
    """
    check_writable(paths, overwrite=overwrite)
    targets = [real_path(path) if overwrite else _entry(path) for path in paths]
    try:
        with ExitStack() as cleanup:
            drafts = [
                _new_draft(target, "".join(Path(path).suffixes[-2:]), cleanup)
                for path, target in zip(paths, targets, strict=True)
            ]
            yield drafts
            for draft in drafts:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            if overwrite:
                _replace_all(drafts, targets, cleanup)
            else:
                _create_all(drafts, targets)
    except OSError as error:
        raise InputError(
            f"Could not write {', '.join(map(str, paths))}: {error.strerror or error}. Nothing was "
            "changed. Check that the disk has room, that you may write there and that no other "
            "program has the file open."
        ) from error


def check_writable(paths: Sequence[PathLike], *, overwrite: bool) -> None:
    """Raise unless each path can name a file, and is free or may be replaced."""
    for path in paths:
        target = real_path(path)
        folder = next((parent for parent in target.parents if parent.exists()), target)
        if not folder.is_dir():
            raise InputError(f"{folder} is a file, where a folder is needed. Choose another name.")
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
    # A link takes its name even if it leads nowhere.
    if not overwrite and (taken := [path for path in paths if os.path.lexists(_entry(path))]):
        raise _already_there(taken)


def real_path(path: PathLike) -> Path:
    """The file that `path` leads to, also for ~/a.csv, absent/../a.csv and links."""
    return Path(os.path.realpath(Path(path).expanduser()))


def _entry(path: PathLike) -> Path:
    """The name in its real folder: for a link, the link itself."""
    path = Path(path).expanduser()
    return real_path(path.parent) / path.name


def _already_there(paths: Iterable[PathLike]) -> InputError:
    names = [os.fspath(path) for path in paths]
    exists, it = ("exists", "it") if len(names) == 1 else ("exist", "them")
    return InputError(
        f"{listed(names, quoted=False)} already {exists}, so nothing was written. Choose another "
        f"place, or add `overwrite=True` to replace {it}."
    )


def _new_draft(target: Path, suffix: str, cleanup: ExitStack) -> Path:
    for folder in reversed(target.parents):
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            cleanup.callback(_remove_if_empty, folder)
    draft = target.with_name(f"{_DRAFT_PREFIX}{secrets.token_hex(6)}{suffix}")
    draft.touch(exist_ok=False)
    cleanup.callback(draft.unlink, missing_ok=True)
    if target.exists():
        # Before anything is written, so that a private file's successor is never readable.
        shutil.copymode(target, draft)
    return draft


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _create_all(drafts: list[Path], targets: list[Path]) -> None:
    """Give each draft its name in a step that fails if the name is taken, as a rename would not.

    Of two runs at once, the one that gets the first name therefore gets them all.
    """
    with ExitStack() as undo:
        for draft, target in zip(drafts, targets, strict=True):
            try:
                _create(draft, target, undo)
            except FileExistsError:
                raise _already_there([target]) from None
        undo.pop_all()


def _create(draft: Path, target: Path, undo: ExitStack) -> None:
    try:
        os.link(draft, target)
    except OSError:
        # Memory sticks and some network drives have no hard links. Claiming the name with an empty
        # file fails just as surely if it is taken.
        target.touch(exist_ok=False)
        undo.callback(target.unlink)
        draft.replace(target)
    else:
        undo.callback(target.unlink)


def _replace_all(drafts: list[Path], targets: list[Path], cleanup: ExitStack) -> None:
    """Rename each draft. Windows refuses while a file is open, so earlier renames can be undone."""
    backups = {
        target: shutil.copyfile(target, _new_draft(target, "", cleanup))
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
