"""`.npz` files: written atomically, and read without trusting a byte of them."""

from __future__ import annotations

import math
import os
import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

PLAIN_KINDS = "biufMmUS"

_NPY_MAGIC = b"\x93NUMPY\x01\x00"
_NPY_HEADER = re.compile(
    rb"\{'descr': '([<>|][biufMmUS][1-9]\d{0,8}(?:\[\w+\])?)', 'fortran_order': False, "
    rb"'shape': \(([1-9]\d*(?:, [1-9]\d*)*),?\), \} *\n"
)
"""Plain values in C order. Objects would need pickle, and empty axes could be of any length."""

_ZIP_ERRORS = (zipfile.BadZipFile, EOFError, OSError, OverflowError, RuntimeError, UnicodeError)


def write_arrays(path: str | os.PathLike[str], arrays: Mapping[str, Any]) -> None:
    """Write beside the file and then rename, so that it is never seen, or left, half written."""
    ordered: dict[str, Any] = {name: np.asarray(a, order="C") for name, a in arrays.items()}
    for name, array in ordered.items():
        if array.dtype.kind not in PLAIN_KINDS or array.ndim == 0 or array.size == 0:
            raise ValueError(
                f"Cannot save to {path}: {name}, {array.dtype} of shape {array.shape}, would not "
                "load again."
            )
    target = Path(os.path.realpath(path))  # A link stays a link.
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise FileExistsError(f"Cannot save to {path}: it exists and is not a file.")
    # A rename asks only the folder's permission, and `os.access` allows root everything.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(f"Cannot save to {path}: the file is read-only.")
    draft = target.with_name(f".shapeclust-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            np.savez(file, **ordered)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


class Archive:
    """The arrays of an uncompressed `.npz`. Together they never take more memory than the file.

    `np.load` would believe the sizes that a damaged header declares. Here any damage is a
    `ValueError`.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._unread = os.fstat(file.fileno()).st_size
        with _as_value_error("it is cut short, or is not an .npz file"):
            self._zip = zipfile.ZipFile(file)
        # Newer versions of zipfile only warn of this.
        if len({entry.header_offset for entry in self._zip.filelist}) < len(self._zip.filelist):
            raise ValueError("two of its arrays start in the same place")

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._zip.namelist()

    def read(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise ValueError(f"the array {name!r} is missing")
        entry = self._zip.getinfo(f"{name}.npy")
        if entry.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"the array {name!r} is compressed, which `save` never does")
        self._unread -= max(entry.file_size, entry.compress_size)
        if self._unread < 0:
            raise ValueError(f"the array {name!r} claims to be larger than the file")

        with _as_value_error(f"the array {name!r} is damaged"), self._zip.open(entry) as member:
            magic = member.read(len(_NPY_MAGIC))
            header = _NPY_HEADER.fullmatch(member.read(int.from_bytes(member.read(2), "little")))
            data = member.read()
        if magic != _NPY_MAGIC or header is None:
            raise ValueError(f"{name!r} is not an array of plain values")
        dtype, shape = np.dtype(header[1].decode()), tuple(map(int, header[2].split(b",")))
        if math.prod(shape) * dtype.itemsize != len(data):
            raise ValueError(f"the array {name!r} is not of the size that it declares")
        return np.frombuffer(data, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


@contextmanager
def _as_value_error(problem: str) -> Iterator[None]:
    try:
        yield
    except _ZIP_ERRORS as error:
        raise ValueError(f"{problem} ({error})") from error
