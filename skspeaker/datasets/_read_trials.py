"""Trial lists and score files."""

import re
from dataclasses import replace

import numpy as np

from skspeaker._runtime.labels import mixes_negatives
from skspeaker.datasets._bunch import KEYWORD_COLUMNS
from skspeaker.datasets._layouts import find_layout, is_value
from skspeaker.datasets._tables._cells import unescape
from skspeaker.datasets._tables._lines import StrPath
from skspeaker.datasets._tables._roles import Columns, Roles
from skspeaker.datasets._tables._table import read_table
from skspeaker.datasets._trials import Trials, parse_channel, parse_label

_ALIASES = {
    "enroll": [
        "enroll",
        "enrol enrollment enrolment enrollid enrolid enrollmentid enrolmentid model modelid",
        "enrollfile enrolfile enrollpath enrolpath enrollwav enrolwav utt1 file1 path1 wav1 audio1 reffile",
        "speaker speakerid claim reference",
    ],
    "test": [
        "test",
        "testid segment segmentid testsegment",
        "testfile testpath testwav utt2 file2 path2 wav2 audio2 comfile",
        "probe utterance utt recording file path",
    ],
    "target": [
        "target",
        "targettype istarget label lab labels key",
        "same samespeaker truth groundtruth ytrue",
    ],
    "score": ["score", "scores llr yscore", "similarity"],
    "channel": ["side", "channel"],
}
_SIDE = re.compile(r"[ab]|\d+(\.0)?", re.IGNORECASE)
_SIDE_SUFFIX = re.compile(r".:[AaBb]\Z")


def read_trials(
    path: StrPath, *, columns: Columns = None, sep: str | None = None, encoding: str = "utf-8-sig"
) -> Trials:
    """Read a trial list in the layout of Kaldi, VoxCeleb, SITW or NIST, or any table with a header.

    Parameters
    ----------
    path : path
        The list. A name that ends in ``.gz`` is unpacked.
    columns : list of str or dict, optional
        Needed only when the file leaves a doubt. A list names every column in order, such as
        ``["target", "enroll", "test"]``. A dict gives the header's name for a role, such as
        ``{"enroll": "left"}``, or None if no column plays it. The roles are ``enroll``, ``test``,
        ``target``, ``score`` and ``channel``; other columns become conditions.
    sep : {"\\t", ";", ",", "|", " "}, optional
        The separator; by default it is found from the first lines. A space means spaces and tabs.
    encoding : str, default="utf-8-sig"
        The text encoding.

    Returns
    -------
    Trials
        In the file's order. ``target`` is None if the list has no labels.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trials")
    ...     _ = path.write_text("007 call1 target\\n007 call2 nontarget\\n")
    ...     trials = read_trials(path)
    >>> trials.enroll.tolist(), trials.target.tolist()
    (['007', '007'], [True, False])
    """
    return _trials(path, columns, sep, encoding, scored=False)


def read_scores(
    path: StrPath, *, columns: Columns = None, sep: str | None = None, encoding: str = "utf-8-sig"
) -> Trials:
    """Read a score file in the layout of Kaldi, WeSpeaker or VoxSRC, or any table with a header.

    Parameters
    ----------
    path, columns, sep, encoding
        As in :func:`read_trials`.

    Returns
    -------
    Trials
        With ``score``, and with ``target`` if the file has labels. A NaN or empty score is an error.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "scores.csv")
    ...     _ = path.write_text("Model;Test;Score\\nann;call1;2,5\\nann;call2;-1\\n")
    ...     read_scores(path).score.tolist()
    [2.5, -1.0]
    """
    return _trials(path, columns, sep, encoding, scored=True)


def _trials(path: StrPath, columns: Columns, sep: str | None, encoding: str, *, scored: bool) -> Trials:
    wanted = Roles(_ALIASES, columns)
    table = read_table(path, wanted, sep, encoding, is_value)
    if not table.named and not columns:
        named = zip(find_layout(table, scored=scored), table.columns.values(), strict=True)
        table.columns = {name: replace(column, name=name) for name, column in named}
    elif table.named:
        for column in table.columns.values():
            if "'" in "".join(column.values):
                column.values = list(map(unescape, column.values))
    roles = table.by_role(wanted)
    # In many tables "channel" is the kind of line or microphone, and not a side of the file.
    side, chosen = roles.get("channel"), "channel" in wanted.chosen
    if side and side.name != "side" and not chosen and not any(map(_SIDE.fullmatch, side.values)):
        del roles["channel"]
    for role in ["enroll", "test", "score"][: 2 + scored]:
        if role not in roles:
            raise ValueError(
                f"{table.path} has no {role} column; its columns were read as {list(table.columns)}. "
                f"Add a header, or pass columns=[<every name, in order>] or columns={{{role!r}: <name>}}."
            )
    enroll, test = roles["enroll"].filled(), roles["test"].filled()
    target = channel = score = None
    if labels := roles.get("target"):
        target = labels.filled().parse(parse_label, np.bool_)
        if mixes_negatives(labels.values):
            value = next(value for value in labels.values if value.startswith("-"))
            raise labels.error(value, "both -1 and 0 occur, so one may mean 'unknown'. Use two labels only.")
    if "score" in roles:
        score = roles["score"].filled().numbers()
    if "channel" in roles:
        channel = roles["channel"].filled().parse(parse_channel, np.int_)
    elif 2 * sum(bool(_SIDE_SUFFIX.search(name)) for name in test.values[:100]) >= len(test.values[:100]):
        channel = test.parse(_side, np.int_)
        test = replace(test, values=[value[:-2] for value in test.values])
    others = table.without(roles.values())
    conditions = {
        unescape(name): column.categories(keywords=name in KEYWORD_COLUMNS) for name, column in others.items()
    }
    return Trials(enroll.text(), test.text(), target, channel=channel, conditions=conditions, score=score)


def _side(name: str) -> int:
    if not _SIDE_SUFFIX.search(name[-3:]):
        raise ValueError(f"{name!r} names no side, as the other rows do. End it with :A or :B.")
    return int(name[-1] in "Bb")
