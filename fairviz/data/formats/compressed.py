"""One table in a gzip, bzip2, xz or ZIP file."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePath
from typing import IO, Any

from fairviz.data.formats.grid import check_unpacked
from fairviz.data.values import listed
from fairviz.errors import FairvizError

_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CHUNK_SIZE = 1 << 24
COMPRESSED_SUFFIXES = (*_OPENERS, ".zip")


def decompress(content: bytes, name: str) -> tuple[bytes, str]:
    """Return the content and the name of the file inside. The size limit holds while it is unpacked."""
    path, output = PurePath(name), io.BytesIO()
    try:
        if path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(io.BytesIO(content))
            inner_name = _find_only_member(archive)
            stream = archive.open(inner_name)
        else:
            inner_name, stream = path.stem, _OPENERS[path.suffix.lower()](io.BytesIO(content))
        with stream:
            while output.write(stream.read(_CHUNK_SIZE)):
                check_unpacked(output.tell())
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise FairvizError(
            f"This is no {path.suffix} file, or it is damaged or has a password. Fetch it again."
        ) from error
    return output.getvalue(), inner_name


def _find_only_member(archive: zipfile.ZipFile) -> str:
    names = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
    ]
    if len(names) != 1:
        raise FairvizError(
            f"The archive holds {listed(names, 5) or 'no file'}. Unpack it, and give one table."
        )
    return names[0]
