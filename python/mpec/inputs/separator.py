"""Asks CleverCSV what stands between a table's cells."""

from __future__ import annotations

import itertools
import re

from clevercsv import Detector

from mpec.errors import MpecError
from mpec.inputs.cells import is_number, without_dollars
from mpec.inputs.reading import Reading, quoted

_SEPARATORS = ",;\t| "
_SAMPLE_LINES = 200
# CleverCSV's time grows with the square of a cell's length.
_SAMPLE_WIDTH = 500
_QUOTED = re.compile(r'"[^"]*"')


def detect_separator(lines: list[str], name: str, reading: Reading) -> str:
    filled = (
        (number, line)
        for number, line in enumerate(lines, start=1)
        if number >= (reading.header_line or 1)
        and number not in reading.skip_lines
        and not re.match(r"\s*(?:#\s|$)", line)
    )
    top = {n: _shortened(line) for n, line in itertools.islice(filled, _SAMPLE_LINES)}
    sample = _rows_among(top)
    above = [line for number, line in top.items() if number < min(sample)]
    sketch = list(map(_sketched, sample.values()))
    offered = _candidates(sketch, above[-1] if above else "")
    dialect = Detector().detect("\n".join(sketch), delimiters=offered) if offered else None
    found = (dialect and dialect.delimiter) or ","
    if found == " " and all(is_number(c) for line in sample.values() for c in line.split(",")):
        for number, line in sample.items():
            if "," in line:
                raise MpecError(
                    f"{name}, line {number}: {quoted(line)} may have commas or spaces between its "
                    "cells; give --separator comma or --separator space"
                )
    return found


def _rows_among(lines: dict[int, str]) -> dict[int, str]:
    """Titles and headers are prose, and would speak for spaces."""
    numeric = {number: line for number, line in lines.items() if _has_number(line)} or lines
    rows = {number: line for number, line in numeric.items() if not _is_sentence(line)}
    return rows if 2 * len(rows) >= len(numeric) else numeric


def _candidates(rows: list[str], header: str) -> list[str]:
    # CleverCSV would rather cut a few lines than find a single column.
    common = [each for each in _SEPARATORS if 2 * sum(each in row for row in rows) >= len(rows) > 0]
    # Spaces also stand inside cells, so they separate only where nothing else does.
    marks = [each for each in common if each != " "]
    return [each for each in marks if each in header] or marks or common


def _shortened(line: str) -> str:
    line = re.sub(" +", " ", _QUOTED.sub("0", line)).strip(" ")
    return line if len(line) <= _SAMPLE_WIDTH else line[:_SAMPLE_WIDTH].rstrip(",.eE+- ")


def _has_number(line: str) -> bool:
    return any(is_number(without_dollars(word)) for word in re.split(f"[{_SEPARATORS}]", line))


def _is_sentence(line: str) -> bool:
    words = line.split(" ")
    return not re.search(r"[,;\t|]", line) and 2 * sum(map(is_number, words)) < len(words)


def _sketched(line: str) -> str:
    """CleverCSV knows no decimal commas, and takes the spaces around a separator for more."""
    line = re.sub(r" ?([,;\t|]) ?", r"\1", line)
    words = line.split(" ")
    has_label = not is_number(words[0]) and not re.search(r"[,;\t|][-+.\d]", words[0])
    figures = words[has_label:]
    if len(figures) > 1 and all(map(is_number, figures)):
        return " ".join("0" for _ in words)
    cells = re.split(r"([;\t|])", line)
    return "".join("0" if is_number(cell) else cell for cell in cells) if len(cells) > 1 else line
