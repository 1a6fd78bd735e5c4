"""A table of every metric, overall and by condition."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skspeaker.metrics._cllr import cllr, min_cllr
from skspeaker.metrics._cost import C_FA, C_MISS, P_TARGET, actual_dcf, check_operating_point, min_dcf
from skspeaker.metrics._roc import equal_error_rate
from skspeaker.metrics._validation import check_groups, check_trials

_HEADINGS = {"min_dcf": "minDCF", "actual_dcf": "actDCF", "cllr": "Cllr", "min_cllr": "minCllr"}
type Row = dict[str, float | None]


class Report(TypedDict):
    """What ``output_dict=True`` gives."""

    overall: Row
    conditions: dict[str, dict[str, Row]]
    settings: dict[str, str | float | None]


def verification_report(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    conditions: Any = None,
    p_target: float = P_TARGET,
    c_miss: float = C_MISS,
    c_fa: float = C_FA,
    normalize: bool = True,
    operating_point: str | None = None,
    convex_hull: bool = False,
    output_dict: bool = False,
) -> str | Report:
    """Report the EER, minDCF, actDCF, Cllr and minCllr, with the settings that they depend on.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_trials,)
        Labels and scores, as for :func:`equal_error_rate`.
    conditions : array-like of shape (n_trials,), or dict or DataFrame of such columns, optional
        Each value of each column gets a row for the trials that have it.
    p_target, c_miss, c_fa, normalize, operating_point
        As for :func:`min_dcf`.
    convex_hull : bool, default=False
        As for :func:`equal_error_rate`.
    output_dict : bool, default=False
        Return the unrounded figures instead of text.

    Returns
    -------
    str or dict
        The dict is ``{"overall": row, "conditions": {column: {value: row}}, "settings": {...}}``, with
        columns and values as text. A row has ``n_targets``, ``n_nontargets``, ``eer`` (a fraction),
        ``min_dcf``, ``actual_dcf``, ``cllr`` and ``min_cllr``. With one class only, its metrics are None.

    Examples
    --------
    >>> sex = ["f", "f", "f", "f", "m"]
    >>> print(verification_report([0, 0, 1, 1, 0], [-3, 2, 1, 3, -1], conditions={"sex": sex}))
             targets  non-targets  EER %  minDCF  actDCF    Cllr  minCllr
    overall        2            3  33.33  0.5000  0.5000  0.7289   0.4046
    sex=f          2            2  50.00  0.5000  0.5000  0.9152   0.5000
    sex=m          0            1  one class only: no target trials
    <BLANKLINE>
    EER: on the plain ROC.
    DCF: p_target=0.01, c_miss=10, c_fa=1; normalised (divided by 0.1).
    actDCF (threshold 2.293) and Cllr read the scores as natural-log likelihood ratios.
    """
    point = check_operating_point(operating_point, p_target, c_miss, c_fa)
    target, scores = check_trials(y_true, y_score)
    costs = {**point._asdict(), "normalize": normalize}
    metrics: dict[str, Callable[..., float]] = {
        "eer": partial(equal_error_rate, convex_hull=convex_hull),
        "min_dcf": partial(min_dcf, **costs),
        "actual_dcf": partial(actual_dcf, **costs),
        "cllr": cllr,
        "min_cllr": min_cllr,
    }

    def row(trials: slice | NDArray[np.intp]) -> Row:
        labels, values = target[trials], scores[trials]
        counts = {"n_targets": int(labels.sum()), "n_nontargets": int((~labels).sum())}
        return counts | {key: f(labels, values) if all(counts.values()) else None for key, f in metrics.items()}

    overall, groups = row(slice(None)), _group(conditions, len(target))
    parts = {name: {value: row(trials) for value, trials in group.items()} for name, group in groups.items()}
    if output_dict:
        settings = {"operating_point": operating_point, **costs, "convex_hull": convex_hull}
        return {"overall": overall, "conditions": parts, "settings": settings | {"threshold": point.bayes_threshold}}
    rows = {"overall": overall} | {f"{name}={value}": row for name in parts for value, row in parts[name].items()}
    scale = f"normalised (divided by {min(point.weights):g})" if normalize else "not normalised"
    return (
        f"{_table(rows)}\n\n"
        f"EER: on the {'convex hull of the' if convex_hull else 'plain'} ROC.\n"
        f"DCF{f' ({operating_point})' if operating_point else ''}: "
        f"{', '.join(f'{key}={value:g}' for key, value in point._asdict().items())}; {scale}.\n"
        f"actDCF (threshold {point.bayes_threshold:.3f}) and Cllr read the scores as natural-log likelihood "
        "ratios."
    )


def _group(conditions: Any, n_trials: int) -> dict[str, dict[str, NDArray[np.intp]]]:
    """The indices of the trials that have each value of each column."""
    if conditions is None:
        return {}
    if not hasattr(conditions, "keys") or getattr(conditions, "ndim", 2) == 1:  # a Series has keys too
        conditions = {getattr(conditions, "name", None) or "condition": conditions}
    groups = {}
    for name, column in conditions.items():
        text = check_groups(column, f"conditions[{name!r}]", n_trials)
        values, numbers, counts = np.unique(text, return_inverse=True, return_counts=True)
        pairs = list(zip(values.tolist(), np.split(numbers.argsort(), counts.cumsum()[:-1]), strict=True))
        if np.asarray(column).dtype.kind in "fiu":  # as text, 10 comes before 3
            pairs = [pairs[index] for index in values.astype(float).argsort()]
        groups[str(name)] = dict(pairs)
    return groups


def _table(rows: dict[str, Row]) -> str:
    table = [["", "targets", "non-targets", "EER %", *_HEADINGS.values()]]
    notes = [""]
    for name, row in rows.items():
        table.append([name, str(row["n_targets"]), str(row["n_nontargets"])])
        if row["eer"] is None:
            notes.append(f"  one class only: no {'non-target' if row['n_targets'] else 'target'} trials")
        else:
            table[-1] += [f"{100 * row['eer']:.2f}", *(f"{row[key]:.4f}" for key in _HEADINGS)]
            notes.append("")
    widths = [max(len(cells[i]) for cells in table if i < len(cells)) for i in range(len(table[0]))]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=False)]) + note
        for (name, *cells), note in zip(table, notes, strict=True)
    )
