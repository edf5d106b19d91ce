"""Finding and downloading the Census Bureau's 2018 ACS person files."""

import logging
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairviz import paths
from fairviz.data.values import listed
from fairviz.errors import FairvizError

CENSUS_URL = "https://www2.census.gov/programs-surveys/acs"
DICTIONARY = "PUMS_Data_Dictionary_2018.csv"
BROKEN_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError)

# Each state's FIPS code, which names the file inside its archive.
STATES = {
    entry[:2]: entry[2:]
    for entry in (  # noqa: SIM905
        "AL01 AK02 AZ04 AR05 CA06 CO08 CT09 DE10 DC11 FL12 GA13 HI15 ID16 IL17 IN18 IA19 KS20 KY21 "
        "LA22 ME23 MD24 MA25 MI26 MN27 MS28 MO29 MT30 NE31 NV32 NH33 NJ34 NM35 NY36 NC37 ND38 OH39 "
        "OK40 OR41 PA42 RI44 SC45 SD46 TN47 TX48 UT49 VT50 VA51 WA53 WV54 WI55 WY56 PR72"
    ).split()
}

# Called with what is happening and the part of that step that is done, from 0 to 1.
Progress = Callable[[str, float], None]


def archive_name(state: str) -> str:
    return f"csv_p{state.lower()}.zip"


def table_name(state: str) -> str:
    return f"psam_p{STATES[state]}.csv"


def source_folder(folder: str | Path | None) -> Path:
    """The user's own folder, or else the cache of downloads."""
    return Path(folder).expanduser().absolute() if folder else paths.home() / "downloads" / "acs-2018"


def chosen_states(states: Sequence[str] | None, folder: str | Path | None) -> list[str]:
    """Postal codes in a fixed order. Without `states`, every state that `folder` holds."""
    if not states:
        found = [state for state in sorted(STATES) if folder and _on_disk(state, source_folder(folder))]
        if folder and not found:
            raise FairvizError(f"{folder} holds no ACS file, such as csv_pca.zip or psam_p06.csv.")
        if not found:
            raise FairvizError('Choose the states to download from the Census Bureau, such as "CA" or "NY".')
        return found
    chosen = sorted({state.strip().upper() for state in ([states] if isinstance(states, str) else states)})
    if unknown := [state for state in chosen if state not in STATES]:
        raise FairvizError(f"There is no state {listed(unknown)}. Choose from {', '.join(sorted(STATES))}.")
    return chosen


def state_file(state: str, folder: str | Path | None, progress: Progress) -> Path:
    """A state's archive or unpacked table. It is downloaded only when the user gave no folder."""
    place = source_folder(folder)
    if found := _on_disk(state, place):
        return found
    url = f"{_base_url()}/data/pums/2018/1-Year/{archive_name(state)}"
    remedy = f"Fetch {url} and put it in {place}."
    if folder:
        raise FairvizError(f"The folder has neither {archive_name(state)} nor {table_name(state)}. {remedy}")
    try:
        _download(url, place, progress, lambda path: _check_archive(path, state))
    except BROKEN_ARCHIVE as error:
        raise FairvizError(f"{archive_name(state)} arrived damaged. Try again. {remedy}") from error
    except OSError as error:
        cause = _describe_error(error)
        raise FairvizError(f"{archive_name(state)} could not be downloaded ({cause}). {remedy}") from error
    return place / archive_name(state)


def _describe_error(error: OSError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code} {response.reason}".strip()
    return error.strerror or type(error).__name__


def _base_url() -> str:
    return (os.environ.get("FAIRVIZ_CENSUS_URL") or CENSUS_URL).rstrip("/")


def _on_disk(state: str, folder: Path) -> Path | None:
    candidates = folder / table_name(state), folder / archive_name(state)
    return next((path for path in candidates if path.is_file()), None)


def _check_archive(path: Path, state: str) -> None:
    """The Bureau's files come with no checksum that we know, but an archive carries its own."""
    with zipfile.ZipFile(path) as archive:
        archive.getinfo(table_name(state))
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(damaged)


def download_dictionary(progress: Progress) -> None:
    """Download the data dictionary if the cache lacks it. The next load retries a failed attempt."""

    def check(path: Path) -> None:
        if not path.read_bytes().startswith(b"NAME,"):
            raise OSError(0, "not a data dictionary")

    try:
        _download(
            f"{_base_url()}/tech_docs/pums/data_dict/{DICTIONARY}", source_folder(None), progress, check
        )
    except OSError as error:
        cause = _describe_error(error)
        progress(f"{DICTIONARY} could not be downloaded ({cause}), so categories keep their codes", 1.0)


def _download(url: str, place: Path, progress: Progress, check: Callable[[Path], None]) -> None:
    """pooch moves a file into the cache only after the downloader returns, so a failed check leaves none."""
    import pooch

    name = url.rpartition("/")[2]
    http = pooch.HTTPDownloader(progressbar=_Bar(f"Downloading {name}", progress), chunk_size=1 << 18)

    def download_and_check(url: str, output_file: str, owner: None) -> None:
        http(url, output_file, owner)
        check(Path(output_file))

    pooch.get_logger().setLevel(logging.WARNING)
    pooch.retrieve(url, known_hash=None, fname=name, path=place, downloader=download_and_check)


@dataclass
class _Bar:
    """The part of a tqdm bar that pooch drives."""

    text: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress(self.text, min(self.done / self.total, 1.0) if self.total else 0.0)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.progress(self.text, 1.0)
