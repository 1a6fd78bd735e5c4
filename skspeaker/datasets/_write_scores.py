"""Score files that read back as they were written."""

import csv
import warnings
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skspeaker._runtime.atomic import replacing
from skspeaker.datasets._read_trials import read_scores
from skspeaker.datasets._tables._cells import escape, nfc
from skspeaker.datasets._tables._lines import StrPath, open_text
from skspeaker.datasets._trials import Trials

_ORDERS = {
    "kaldi": ["enroll", "test", "score"],
    "wespeaker": ["enroll", "test", "score", "target"],
    "voxsrc": ["score", "enroll", "test"],
}


def write_scores(
    path: StrPath,
    trials: Trials,
    scores: ArrayLike | None = None,
    *,
    layout: Literal["auto", "kaldi", "wespeaker", "voxsrc", "table"] = "auto",
) -> None:
    """Write one line for each trial, with every digit of its score.

    The file is replaced in one step, after a check that it reads back right. In a table, text that starts with
    ``=``, ``+``, ``-`` or ``@`` gets an apostrophe, so that it is no formula; :func:`read_scores` takes it off.

    Parameters
    ----------
    path : path
        Where to write. A name that ends in ``.gz`` is compressed.
    trials : Trials
        The trials that were scored.
    scores : sequence of float, optional
        One score for each trial; by default ``trials.score``.
    layout : {"auto", "kaldi", "wespeaker", "voxsrc", "table"}, default="auto"
        ``"kaldi"`` is ``enroll test score``, ``"wespeaker"`` adds the label, and ``"voxsrc"`` is
        ``score enroll test``. ``"table"`` has a header and every column, separated by tabs, or by
        commas in a ``.csv`` file. ``"auto"`` loses nothing: it is a table for a ``.csv`` or ``.tsv``
        file, and when channels, conditions or unusual names need one; otherwise WeSpeaker's layout,
        or Kaldi's without labels.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> trials = Trials(["ann", "ann"], ["call1", "call2"], [True, False])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "scores")
    ...     write_scores(path, trials, [2.5, -1])
    ...     print(path.read_text(), end="")
    ann call1 2.5 target
    ann call2 -1.0 nontarget
    """
    columns = _columns(trials, scores)
    suffixes = {suffix.lower() for suffix in Path(path).suffixes}
    with replacing(path) as draft:
        for choice in _choices(layout, trials, table=bool(suffixes & {".csv", ".tsv"})):
            if choice == "table":
                written, sep = columns, "," if ".csv" in suffixes else "\t"
            else:
                written, sep = {name: columns[name] for name in _ORDERS[choice]}, " "
            _write(draft, written, sep)
            if not (fault := _fault(draft, written, None if layout in ("auto", "table") else list(written))):
                return
        raise ValueError(f"{path} was not written, as it would not read back: {fault.replace(str(draft), 'output')}")


def _columns(trials: Trials, scores: ArrayLike | None) -> dict[str, list[str | float]]:
    if not isinstance(trials, Trials):
        raise ValueError(f"trials must be Trials(enroll, test); got {type(trials).__name__}.")
    values = np.asarray(trials.score if scores is None else scores, dtype=float)
    if values.shape != (len(trials),) or not len(trials):
        raise ValueError(f"Pass one score for each of one or more trials; got {values.shape} for {len(trials)}.")
    if np.isnan(values).any():
        raise ValueError(f"The score of trial {np.isnan(values).argmax()} is NaN. Remove or rescore that trial.")
    columns = {"enroll": trials.enroll.tolist(), "test": trials.test.tolist(), "score": values.tolist()}
    if trials.target is not None:
        columns["target"] = np.where(trials.target, "target", "nontarget").tolist()
    if trials.channel is not None:
        columns["side"] = trials.channel.tolist()
    if clash := sorted(columns.keys() & trials.conditions.keys()):
        raise ValueError(f"The condition {clash[0]!r} has the name of a column of the score file. Rename it.")
    return columns | {name: column.tolist() for name, column in trials.conditions.items()}


def _choices(layout: str, trials: Trials, *, table: bool) -> list[str]:
    if layout == "auto":
        if table or trials.conditions or trials.channel is not None:
            return ["table"]
        return ["kaldi" if trials.target is None else "wespeaker", "table"]
    if layout not in (*_ORDERS, "table"):
        raise ValueError(f"layout must be one of {['auto', *_ORDERS, 'table']}; got {layout!r}.")
    if layout == "wespeaker" and trials.target is None:
        raise ValueError('layout="wespeaker" needs labels. Use layout="kaldi".')
    if layout != "table" and trials.channel is not None and trials.channel.any():
        raise ValueError(f'layout="{layout}" has no place for the channel of a trial. Use layout="table".')
    if table and layout != "table" and any(escape(name) != name for name in [*trials.enroll, *trials.test]):
        raise ValueError('A spreadsheet would run a name in this file as a formula. Use layout="table".')
    return [layout]


def _write(path: Path, columns: dict[str, list[str | float]], sep: str) -> None:
    with open_text(path) as file:
        rows = zip(*columns.values(), strict=True)
        if sep == " ":  # Other toolkits know no quotes.
            file.writelines(" ".join(map(str, row)) + "\n" for row in rows)
            return
        # Quotes keep a name such as "# 1" from reading as a remark.
        remarks = any(str(name).startswith(("#", "`", "sep=")) for name in set(columns["enroll"]))
        quoting: Literal[0, 2] = csv.QUOTE_NONNUMERIC if remarks else csv.QUOTE_MINIMAL
        writer = csv.writer(file, delimiter=sep, lineterminator="\n", quoting=quoting)
        writer.writerow(map(escape, map(str, columns)))
        writer.writerows([escape(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _fault(path: Path, written: dict[str, list[str | float]], order: list[str] | None) -> str:
    """Why the file does not read back as what was written; empty if it does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            read = read_scores(path, columns=order, sep=" " if order else None)
    except ValueError as error:
        return f'{error} Names with spaces need layout="table".' if order else str(error)
    for side in ("enroll", "test"):
        if getattr(read, side).tolist() != [nfc(str(name)) for name in written[side]]:
            return f"a name in {side} would change. Remove line breaks, outer spaces and a final :A or :B."
    same = (read.target is None, read.channel is None) == ("target" not in written, "side" not in written)
    if not same or not np.array_equal(np.asarray(read.score), written["score"]):
        return "a condition would be taken for the label or the channel. Rename it."
    return ""
