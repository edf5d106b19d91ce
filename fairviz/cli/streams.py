"""Standard output and standard error in any encoding."""

import codecs
import io
import sys

_ERROR_HANDLER = "fairviz-transliterate"
_ASCII_EQUIVALENTS = {
    **{"λ": "lambda", "Δ": "d", "−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "→": "->", "±": "+/-"},
    **{"×": "x", "·": "/", "…": "...", "“": '"', "”": '"', "’": "'", "†": "+", "‖": "||", "√": "sqrt"},
    **{"α": "alpha", "β": "beta", "γ": "gamma", "ε": "epsilon", "μ": "mu", "ξ": "xi", "ρ": "rho", "Σ": "sum"},
}


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    """Characters without an ASCII equivalent are escaped, so that different group names stay different."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(str.maketrans(_ASCII_EQUIVALENTS))
    return text.encode("ascii", "backslashreplace").decode(), error.end


def configure_output_streams() -> None:
    """Replace the characters that a stream's encoding lacks, as a redirected Windows stream's cp1252 does."""
    codecs.register_error(_ERROR_HANDLER, _transliterate)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERROR_HANDLER)
