"""`save` and `load`: a zip of `manifest.json` and `.npy` arrays. See docs/model-file.md."""

import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from edutree._core import __version__
from edutree.errors import InputError
from edutree.storage import atomic
from edutree.storage.arrays import read_array, write_array
from edutree.storage.migration import Record, migrate
from edutree.storage.state import Flattener, build, unflatten

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 4000 * 2**20
MAX_MANIFEST_BYTES = 64 * 2**20
_MANIFEST = "manifest.json"


class RefitWarning(UserWarning):
    """A loaded model predicts as it always did, but fitting it again would make it safer."""


def save(model: object, path: atomic.PathLike) -> None:
    """Write a `Study` or any edutree estimator to `path`, replacing it only once complete.

    Raises `InputError` if the model holds something that the file cannot, such as an estimator
    from another library as a member of a cascade. Pickle can keep those.
    """
    flattener = Flattener()
    tree = flattener.flatten(model, type(model).__name__)
    if not (isinstance(tree, dict) and "object" in tree):
        raise InputError(
            f"save(model, path) needs a Study or an edutree estimator, not {type(model).__name__}."
        )
    header = {"format": "edutree", "version": FORMAT_VERSION, "written_by": __version__}
    manifest = json.dumps(header | {"model": tree}, separators=(",", ":"), allow_nan=False).encode()
    with (
        atomic.writing(path, overwrite=True) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_MANIFEST, "w") as member:
            member.write(manifest)
        # Deflated trees would take a third of the room, but four times as long to save.
        archive.compression = zipfile.ZIP_STORED
        for number, array in enumerate(flattener.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=array.nbytes > 2**30) as member:
                write_array(member, array)
        _check_size(archive, "The model")  # Never write what `load` would refuse.


def load(path: atomic.PathLike) -> Any:
    """Read what `save` wrote. No code in the file is run.

    Raises `InputError` if the file is missing, damaged, too large or in a newer format. Gives
    one `RefitWarning` if the model is from an older edutree and would be safer if fitted again.
    """
    path = Path(path).expanduser()
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(
            f"Could not open the model {path}: {error.strerror}. Give the path of a model file, "
            "such as the model.edutree that `edutree fit` writes."
        ) from error
    with file:
        try:
            with zipfile.ZipFile(file) as archive:
                model, reasons_to_refit = _read_model(archive, path.name)
        except (_Refusal, ImportError):
            raise
        # zipfile, zlib, json, NumPy, pandas and each class's own checks all have their own errors.
        except Exception as error:
            raise InputError(
                f"{path.name} is damaged or is not an edutree model ({str(error)[:200]}). "
                "Copy it again, or fit the model again."
            ) from error
    if reasons_to_refit:
        opening = (
            f"{path.name} is from an older edutree. It predicts as before, but fitting it again "
            "would make it safer."
        )
        warnings.warn(" ".join([opening, *reasons_to_refit]), RefitWarning, stacklevel=2)
    return model


class _Refusal(InputError):
    """A sound file that this version will not load."""


def _read_model(archive: zipfile.ZipFile, name: str) -> tuple[Any, list[str]]:
    _check_size(archive, name)
    with archive.open(_MANIFEST) as member:
        manifest = json.loads(member.read(MAX_MANIFEST_BYTES))
    version = manifest["version"]
    if manifest["format"] != "edutree" or type(version) is not int or version < 1:
        raise ValueError("its manifest names another format")
    if version > FORMAT_VERSION:
        raise _Refusal(
            f"{name} is in model format version {version}, and edutree {__version__} reads "
            f"versions up to {FORMAT_VERSION}. Upgrade edutree to load it."
        )
    if list(manifest["model"]) != ["object"]:
        raise ValueError("its manifest holds no model")
    unread = {entry.filename: entry for entry in archive.infolist()}

    def take_array(number: int) -> NDArray[Any]:
        entry = unread.pop(f"{number}.npy")  # Once each, so the size limit bounds the memory.
        with archive.open(entry) as member:
            return read_array(member, entry.file_size)

    reasons_to_refit: list[str] = []

    def bring_up_to_date(record: Record) -> None:
        migrate(record, version)
        if record.reason_to_refit and record.reason_to_refit not in reasons_to_refit:
            reasons_to_refit.append(record.reason_to_refit)

    return build(unflatten(manifest["model"], take_array, bring_up_to_date)), reasons_to_refit


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    entries = archive.infolist()
    if any(
        entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries
    ):
        raise ValueError("it uses another compression than deflate")
    for what, size, limit in [
        ("it", sum(entry.file_size for entry in entries), MAX_UNPACKED_BYTES),
        ("its manifest", archive.getinfo(_MANIFEST).file_size, MAX_MANIFEST_BYTES),
    ]:
        if size > limit:
            raise _Refusal(
                f"{name} is too large: {what} unpacks to {size / 2**20:,.0f} MB, and the limit is "
                f"{limit / 2**20:,.0f} MB. Fit a model with fewer trees, layers or categories."
            )
