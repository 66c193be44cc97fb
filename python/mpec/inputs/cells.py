"""What one cell holds: a number in either notation, a price, a gap, or text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from mpec.errors import MpecError

SPREADSHEET_ERROR = re.compile(r"#(?:N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)", re.IGNORECASE)
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?"}
_SPACES = re.compile("[ \u00a0\u202f\u2009'\u2019]")
_PLAIN = r"[+-]?(?:\d+(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:{1}\d{{3}})+(?:{0}\d*)?"
_NUMBER = {
    mark: re.compile(f"{_PLAIN}|{_GROUPED}".format(re.escape(mark), re.escape(group)))
    for mark, group in ((".", ","), (",", "."))
}
_SPECIAL = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_DOLLARS = r"(?:(?:us)?\$|usd)?"
_HOURLY = r"(?:hourly|(?:/|per) ?(?:h|hr|hour))?"
_PRICE = re.compile(rf"{_DOLLARS}\s?([\d.,]+)\s?{_DOLLARS} ?{_HOURLY}", re.IGNORECASE)


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return any(to_number(cell, mark) is not None for mark in _NUMBER)


def to_number(cell: str, mark: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    group = "," if mark == "." else "."
    cell = _SPACES.sub(group, cell)
    if _NUMBER[mark].fullmatch(cell):
        return float(cell.replace(group, "").replace(mark, "."))
    return float(cell) if _SPECIAL.fullmatch(cell) else None


def without_dollars(cell: str) -> str:
    """`1.59` from `$1.59`, `1.59 USD` or `$1.59/hr`."""
    return match[1] if (match := _PRICE.fullmatch(cell)) else cell


def decimal_mark(
    rows: Sequence[Sequence[str]], lines: Sequence[int], separator: str, name: str
) -> str:
    """The mark that some cell proves. 1,234 proves nothing, and is refused without such a cell."""
    proofs: dict[str, tuple[int, str]] = {}
    doubt = None
    for line, row in zip(lines, rows, strict=True):
        for cell in row:
            if "," in cell or ("." in cell and "." not in proofs):
                figure = without_dollars(cell)
                marks = [mark for mark in _NUMBER if to_number(figure, mark) is not None]
                if len(marks) == 1:
                    proofs.setdefault(marks[0], (line, cell))
                elif marks and ("," in cell or separator == ";"):
                    doubt = doubt or (line, cell)
    settle = "give --decimal point or --decimal comma"
    if len(proofs) == 2:
        places = " and ".join(f"{cell!r} on line {line}" for line, cell in proofs.values())
        raise MpecError(
            f"{name} mixes decimal points and decimal commas: {places}; if one is text, {settle}"
        )
    if not proofs and doubt:
        raise MpecError(
            f"{name}, line {doubt[0]}: {doubt[1]!r} may have decimals or a thousands separator; "
            f"{settle}"
        )
    return next(iter(proofs), ".")
