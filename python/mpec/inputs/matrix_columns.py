"""Which of a file's columns belong to its matrix."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from mpec.errors import MpecError
from mpec.inputs.columns import flag_word, locate
from mpec.inputs.header import is_id_name
from mpec.inputs.reading import Reading, warn


def kept_columns(
    names: Sequence[str] | None, count: int, empty: Collection[int], file: str, reading: Reading
) -> list[int]:
    """`empty` has the columns with neither a name nor a value."""
    labels = names or [""] * count

    def leave_out(columns: list[int], reason: str) -> None:
        if columns:
            shown = ", ".join(repr(labels[at]) if labels[at] else str(at + 1) for at in columns)
            words = ",".join(flag_word(labels, at) for at in columns)
            warn(
                f"{file}: column{'s' * (len(columns) > 1)} {shown} left out {reason}; --ignore "
                f"{words} confirms that, and --all-columns keeps all"
            )

    ignored = {locate(word, labels, file) for word in reading.ignore}
    kept = [at for at in range(count) if at not in ignored]
    if not reading.all_columns:
        # Below a header, such a column is only a spare separator.
        leave_out([at for at in kept if at in empty and not names], "for having no values")
        kept = [at for at in kept if at not in empty]
        # Row labels have no name, but they come first.
        ids = [
            at
            for at in kept
            if names and is_id_name(names[at]) and (names[at] or not any(names[:at]))
        ]
        leave_out(ids, "as row labels")
        kept = [at for at in kept if at not in ids]
    if not kept:
        raise MpecError(f"{file} has no column left: see --all-columns and --ignore")
    return kept
