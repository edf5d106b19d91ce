"""ARFF, as Weka and OpenML write it. SciPy's reader rejects string attributes."""

import csv
import io
import re
from dataclasses import replace

from fairviz.data.formats.delimited import decode_text, parse_csv
from fairviz.data.formats.dialects import convert_single_quotes
from fairviz.data.formats.grid import Grid, ReadOptions
from fairviz.errors import FairvizError

_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+(?:(['"])((?:\\.|[^\\\n])*?)\1|([^\s{]+))""", re.I | re.M)
_DATA = re.compile(r"^[ \t]*@data\b.*", re.I | re.M)
_COMMENT = re.compile(r"^[ \t]*%.*", re.M)
_SPARSE_ROW = re.compile(r"^[ \t]*\{", re.M)


def read_arff(content: bytes, options: ReadOptions) -> Grid:
    declarations, *data = _DATA.split(decode_text(content, options), maxsplit=1)
    names = [re.sub(r"\\(.)", r"\1", quoted) or bare for _, quoted, bare in _ATTRIBUTE.findall(declarations)]
    if not names or not data:
        raise FairvizError("This is no ARFF file: it lacks @attribute lines or the @data line.")
    rows = _COMMENT.sub("", data[0]).strip()
    if _SPARSE_ROW.search(rows):
        raise FairvizError(
            "The file is sparse ARFF, which fairviz does not read. Save it as dense ARFF or CSV."
        )
    csv.writer(header := io.StringIO()).writerow(names)
    text = f"{header.getvalue()}{convert_single_quotes(rows, ',')}\n"
    return replace(parse_csv(text.encode(), "utf-8", ",", 1), header_row=None, top=[])
