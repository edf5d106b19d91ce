"""The container of exported sweeps and models: a flat ZIP file, which is only ever read into memory."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError

from fairviz.classroom import capped
from fairviz.errors import FairvizError
from fairviz.saving import FilePath

MOST_BYTES = 10**9
MOST_MEMBERS = 500
# What reading a damaged file can raise. The errors of json, pydantic and Arrow are among these.
DAMAGE = (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError)
_ZIP_START = b"PK\x03\x04"
# The other kinds of compression cannot be unpacked a bounded piece at a time.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass(frozen=True)
class Archive:
    name: str
    members: dict[str, bytes]

    @contextmanager
    def reading(self, member: str) -> Iterator[None]:
        try:
            yield
        except FairvizError:
            raise
        except DAMAGE as error:
            raise _damaged(self.name, f"its {member} is missing or does not open") from error

    def refuse_newer(self, version: int, known: int) -> None:
        if version > known:
            raise FairvizError(
                f"{self.name} was saved by a newer fairviz (format {version}; this one reads {known}). "
                "Upgrade fairviz to open it."
            )


def pack(members: Mapping[str, bytes]) -> bytes:
    _check_size("This export", sum(map(len, members.values())))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def unpack(source: FilePath | bytes, name: str = "The file") -> Archive:
    """The members' names are as the file gives them: check them before using one as a path."""
    if not isinstance(source, bytes):
        path = Path(source).expanduser()
        name = path.name
        try:
            _check_size(name, path.stat().st_size)
            source = path.read_bytes()
        except OSError as error:
            raise FairvizError(f"Cannot read {path}: {error.strerror or error}.") from error
    if not source.startswith(_ZIP_START):
        raise not_an_export(name)
    try:
        with zipfile.ZipFile(io.BytesIO(source)) as archive:
            entries = archive.infolist()
            if len(entries) > MOST_MEMBERS or any(e.compress_type not in _COMPRESSIONS for e in entries):
                raise not_an_export(name)
            _check_size(f"Unpacked, {name}", sum(entry.file_size for entry in entries))
            members = {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}
    except FairvizError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, *DAMAGE) as error:
        raise _damaged(name) from error
    if len(members) < len(entries):
        raise _damaged(name, "it holds two files of one name")
    return Archive(name, members)


def not_an_export(name: str) -> FairvizError:
    return FairvizError(
        f"{name} is not a fairviz export. Give a .fvsweep or .fvmodel file, "
        "from Take away in Explore or from `Sweep.export`."
    )


def _damaged(name: str, cause: str = "") -> FairvizError:
    return FairvizError(f"{name} is damaged or cut short{cause and ': '}{cause}. Export or copy it again.")


def most_bytes() -> int:
    return capped(MOST_BYTES, "unpacked_bytes")


def _check_size(subject: str, size: int) -> None:
    if size > most_bytes():
        raise FairvizError(
            f"{subject} takes {size / 1e6:,.0f} MB, and the limit is {most_bytes() / 1e6:,.0f} MB. "
            "Export one model, or a sweep with fewer weights or repeats."
        )
