"""From a file's text to numbers, dates and categories. The work is done once for each distinct cell."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairviz.data.values import SERIAL_DATE, listed, loose_name, to_days

BLANK: tuple[str, ...] = ("", "n/a", "#n/a", "n.a.", "<na>", "null", "(null)", "\\n", "nan", "nat", "?")
BLANK += ("(blank)", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
# These can be real categories, so they are blank only in a column of numbers or dates.
BLANK_AMONG_NUMBERS = (*BLANK, "na", "none", "nil", "missing", "unknown", "-", "--", "–", "—", ".", "..")
# A column with this share of numbers among its cells is numbers with a few slips.
MOSTLY = 0.9
# A column with more values holds IDs or free text, where letter case can matter.
MAX_MERGED_SPELLINGS = 20_000

_GLANCE = 1_000
_UNITS = r"[$€£¥₹%]|\b(USD|EUR|GBP|CHF)\b"
_NUMERIC_DATE = r"^(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](\d{4}|\d{2})$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(st|nd|rd|th)?"
_DATE = (
    r"(?i)^(?P<day>\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d{2})"
    rf"|{_DAY}[- /]{_MONTH}[- /,]+(\d{{4}}|\d{{2}})|{_MONTH} {_DAY},? \d{{4}})"
    r"(,?[ T](?P<time>\d{1,2}:\d{2}(:\d{2}(\.\d+)?)? ?([ap]m)? ?(Z|UTC|[-+]\d{2}:?\d{2})?))?$"
)


def _number_pattern(mark: str) -> str:
    other = "," if mark == "." else r"\."
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})"
    scientific = rf"(\d+([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"
    return rf"(?i)^[-+]?({whole}([{mark}]\d*)?|{scientific}|inf|infinity)$"


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _replace(texts: pa.Array, *steps: tuple[str, str]) -> pa.Array:
    for pattern, replacement in steps:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _among(texts: pa.Array, words: tuple[str, ...]) -> np.ndarray:
    return pc.is_in(pc.utf8_lower(texts), pa.array(words)).to_numpy(zero_copy_only=False)


def _parts(texts: pa.Array, pattern: str, *names: str) -> list[pa.Array]:
    # Arrow takes named groups only.
    found = pc.extract_regex(texts, pattern.replace("(", "(?:").replace("(?:?", "(?"))
    return [pc.struct_field(found, name) for name in names]


def plain_decimals(column: pa.ChunkedArray) -> np.ndarray | None:
    """The quick way for measurements, where nearly every cell differs. None unless all are like 12.5."""
    if not _matches(column[:_GLANCE].combine_chunks(), r"^-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))$").any():
        return None
    try:
        return pc.cast(pc.if_else(pc.equal(column, ""), None, column), pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


@dataclass(frozen=True, eq=False)
class TextColumn:
    """Each row's position among `texts`, which are trimmed."""

    codes: np.ndarray
    texts: pa.Array

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "TextColumn":
        coded = column.dictionary_encode().combine_chunks()
        texts = pa.concat_arrays([coded.dictionary.cast(pa.string()), pa.array([""])])
        codes = coded.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy()
        if _matches(texts, r"[^ -~]|  ").any():
            # Full-width letters and digits are folded only where they occur, because NFKC also folds ² and ½.
            form: Literal["NFKC", "NFC"] = "NFKC" if _matches(texts, "[！-～]").any() else "NFC"
            # Not pc.utf8_normalize: in pyarrow 24 and earlier, it decomposes under these forms too.
            texts = pa.array([unicodedata.normalize(form, text) for text in texts.to_pylist()], pa.string())
            texts = _replace(texts, ("[\ufeff\u200b]", ""), (r"[\s\pZ]+", " "))
        texts = pc.utf8_trim_whitespace(texts)
        return cls(codes.astype(np.min_scalar_type(len(texts))), texts)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def _filled(self) -> np.ndarray:
        return ~_among(self.texts, BLANK_AMONG_NUMBERS) & (self.counts > 0)

    def cell(self, row: int) -> str:
        return self.texts[int(self.codes[row])].as_py()

    def equals(self, text: str) -> np.ndarray:
        """For each row."""
        return pc.equal(self.texts, text).to_numpy(zero_copy_only=False)[self.codes]

    def _share(self, texts: np.ndarray) -> float:
        return self.counts[texts & self._filled].sum() / max(self.counts[self._filled].sum(), 1)

    @cached_property
    def _plainly_words(self) -> bool:
        """Whether a glance at very many texts finds no number and no date. It spares IDs the full search."""
        if len(self.texts) <= MAX_MERGED_SPELLINGS:
            return False
        texts = self.texts.take(np.random.default_rng(0).choice(self.codes, _GLANCE))
        glance = TextColumn(np.arange(_GLANCE), texts)
        figures = glance._fits["."] | glance._fits[","] | _matches(texts, _DATE)
        return glance._filled.mean() > 0.5 and not figures.any()

    @cached_property
    def _figures(self) -> pa.Array:
        """Without units, and with every way to write a minus as one."""
        if not _matches(self.texts, rf"{_UNITS}|[−(]|-$").any():
            return self.texts
        bare = pc.utf8_trim_whitespace(_replace(self.texts, (_UNITS, ""), ("−", "-")))
        return _replace(bare, (r"^\( ?(.*?) ?\)$", r"-\1"), (r"^(.+)-$", r"-\1"), ("^- ", "-"))

    @cached_property
    def _fits(self) -> dict[str, np.ndarray]:
        return {mark: _matches(self._figures, _number_pattern(mark)) & self._filled for mark in ".,"}

    @cached_property
    def is_numeric(self) -> bool:
        """Codes such as 007, and IDs too long for a float, are text."""
        if self._plainly_words or self._share(_matches(self.texts, r"\d")) < MOSTLY:
            return False
        is_code = _matches(self.texts, r"^(0\d+|-?\d{16,}([.,]\d+)?)$").any()
        return not is_code and self._share(self._fits["."] | self._fits[","]) >= MOSTLY

    def marks(self) -> dict[str, str]:
        """The decimal marks that some cell proves, each with that cell."""
        proofs = {".": self._fits["."] & ~self._fits[","], ",": self._fits[","] & ~self._fits["."]}
        return {mark: self._first(proof) for mark, proof in proofs.items() if proof.any()}

    def two_way_number(self) -> str | None:
        """A cell such as 1,234, if there is one."""
        both = self._fits["."] & self._fits[","] & _matches(self._figures, "[.,]")
        return self._first(both) if both.any() else None

    def _first(self, texts: np.ndarray) -> str:
        return self.texts[int(texts.argmax())].as_py()

    def numbers(self, mark: str | None) -> tuple[Any, list[str]]:
        """Numbers, or categories if some cell is no number. With no mark, each cell shows its own."""
        values = np.full(len(self.texts), np.nan)
        for own in mark or ".,":
            separators = "[, '’]" if own == "." else "[. '’]"
            digits = _replace(self._figures.filter(self._fits[own]), (separators, ""), (",", "."))
            values[self._fits[own]] = pc.cast(digits, pa.float64()).to_numpy()
        percent = _matches(self.texts, "%")
        values[percent] = np.round(values[percent] / 100, 14)
        words = self._filled & np.isnan(values)
        if not words.any():
            return values[self.codes], []
        # The words are kept. The numbers are respelled, so that they can still be read as numbers.
        respelled = pc.cast(pa.array(values, from_pandas=True), pa.string()).fill_null("")
        categories, _ = TextColumn(self.codes, pc.if_else(words, self.texts, respelled)).categories()
        return categories, [f"is text, because it holds {listed(self.texts.filter(words).to_pylist(), 3)}"]

    @cached_property
    def is_date(self) -> bool:
        if self._plainly_words:
            return False
        dates = _matches(self.texts, _DATE)
        return bool(dates.any()) and self._share(dates | _matches(self.texts, SERIAL_DATE)) >= MOSTLY

    def day_orders(self) -> tuple[dict[bool, str], str | None]:
        """The values of `day_first` that some cell proves, and a cell that can be read both ways."""
        days = _parts(self.texts, _DATE, "day")[0].fill_null("")
        first, second = (
            pc.cast(part, pa.float64()).to_numpy(zero_copy_only=False)
            for part in _parts(days, _NUMERIC_DATE, "first", "second")
        )
        # Nobody writes the month first with dots.
        proofs = {True: (first > 12) | (_matches(days, r"\.") & (second <= 12)), False: second > 12}
        both = (first <= 12) & (second <= 12) & (first != second)
        orders = {order: self._first(proof) for order, proof in proofs.items() if proof.any()}
        return orders, self._first(both) if both.any() else None

    def dates(self, day_first: bool) -> tuple[np.ndarray, list[str]]:
        days, times = (part.fill_null("") for part in _parts(self.texts, _DATE, "day", "time"))
        year_last = _matches(days, _NUMERIC_DATE)
        midnight = np.datetime64("2000-01-01", "us")
        clock = _parse(pc.binary_join_element_wise("2000-01-01", times, " "), False) - midnight
        values = np.where(year_last, _parse(days, day_first), _parse(days, False)) + clock
        notes = []
        if (serial := _matches(self.texts, SERIAL_DATE) & self._filled).any():
            values[serial] = pd.to_datetime(to_days(self.texts.filter(serial).to_pandas()), unit="D")
            notes.append(f'has numbers such as "{self._first(serial)}", which are read as Excel\'s dates')
        if wrong := self.texts.filter(self._filled & np.isnat(values)).to_pylist():
            notes.append(f"has cells that are no dates and count as blank: {listed(wrong, 3)}")
        return values[self.codes], notes

    def categories(self) -> tuple[pd.Categorical, list[str]]:
        """Spellings that differ in letter case become the most common one."""
        cells = pd.DataFrame({"text": self.texts.to_pandas(), "count": self.counts})
        # "Nan" is a name and a province.
        blank = _among(self.texts, BLANK) & (cells["text"] != "Nan")
        cells = cells[~blank & (cells["count"] > 0)]
        if len(cells) > MAX_MERGED_SPELLINGS:
            names = pd.Index(cells["text"]).rename(None)
            places, names = (np.arange(len(names)), names) if names.is_unique else names.factorize()
            return self._spread(cells.index, places, names), []
        spellings = cells.groupby("text")["count"].sum().sort_values(ascending=False, kind="stable").index
        keys = pd.factorize(np.array([loose_name(text) for text in spellings.tolist()], dtype=object))[0]
        usual = spellings[np.unique(keys, return_index=True)[1]]
        names = usual.sort_values()
        places = names.get_indexer(usual)[keys[spellings.get_indexer(pd.Index(cells["text"]))]]
        changed = np.flatnonzero(usual[keys] != spellings)[:1]
        notes = [
            f'has spellings that were merged, such as "{spellings[n]}" into "{usual[keys[n]]}"'
            for n in changed
        ]
        return self._spread(cells.index, places, names), notes

    def _spread(self, texts: pd.Index, places: np.ndarray, names: pd.Index) -> pd.Categorical:
        codes = np.full(len(self.texts), -1, dtype=np.int32)
        codes[texts] = places
        return pd.Categorical.from_codes(codes[self.codes], names)


def _parse(texts: pa.Array, day_first: bool) -> np.ndarray:
    """Days and times are parsed apart, because each has few distinct values."""
    coded = texts.dictionary_encode()
    distinct = pd.Index(coded.dictionary.to_pylist())
    moments = pd.to_datetime(distinct, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    return moments.tz_localize(None).to_numpy("datetime64[us]")[coded.indices.to_numpy()]
