"""Checks of labels, scores and the other columns of a trial list."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skspeaker._runtime.labels import IS_TARGET, mixes_negatives


def check_trials(y_true: ArrayLike, y_score: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Return which trials are targets, and their scores. Both classes must occur."""
    if np.ndim(y_true := np.asarray(y_true)) == 0 and y_true.item() is None:
        raise ValueError("y_true is None: the trial list has no labels. Read its key, which has them.")
    scores = _check_column(y_score, "y_score")
    target = _is_target(_check_column(y_true, "y_true"))
    scores = check_scores(scores, "y_score", len(target))
    if target.all() or not target.any():
        raise ValueError(
            f"y_true holds one class only: there are no {'non-target' if target.all() else 'target'} trials. "
            "Error rates need both same-speaker and different-speaker trials."
        )
    return target, scores


def split_scores(y_true: ArrayLike, y_score: ArrayLike) -> list[NDArray[np.float64]]:
    """Return copies of the target scores and of the non-target scores."""
    target, scores = check_trials(y_true, y_score)
    return [scores.compress(target), scores.compress(~target)]  # faster than indexing by a ragged mask


def check_scores(values: ArrayLike, name: str, n_trials: int) -> NDArray[np.float64]:
    """Return one number for each trial. Infinities pass: they are ordered, and certain likelihood ratios."""
    column = _check_column(values, name, n_trials)
    if column.dtype.kind == "O":
        column = np.array(column.tolist())
    if column.dtype.kind not in "fiu":
        raise ValueError(
            f"{name} must hold only numbers, not names, decisions or missing values; it begins "
            f"{column[:3].tolist()}. Pass the scores of score_trials or compare, after the labels."
        )
    if (missing := np.isnan(column)).any():
        raise ValueError(
            f"{name} is NaN for {missing.sum()} of {n_trials} trials, first at index {missing.argmax()}. "
            "Score those trials again, or leave them out."
        )
    return column.astype(np.float64, copy=False)


def check_groups(values: ArrayLike, name: str, n_trials: int) -> NDArray[np.str_]:
    """Return a name for each trial, as text, so that mixed and missing values can be sorted."""
    return _check_column(values, name, n_trials).astype(str)


def _check_column(values: ArrayLike, name: str, n_trials: int | None = None) -> NDArray:
    column = np.asarray(values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim == 2 and name == "y_score":
        raise ValueError(
            f"y_score is a matrix of shape {column.shape}, but metrics take one score for each trial. For "
            "scores = model.transform(X), pass (np.asarray(y)[:, None] == model.classes_).ravel() and "
            "scores.ravel()."
        )
    if column.ndim != 1:
        got = f"shape {column.shape}" if column.ndim else f"one {type(column.item()).__name__}"
        raise ValueError(f"{name} must be a flat sequence with one value for each trial; got {got}.")
    if not len(column):
        raise ValueError(f"{name} is empty. Pass one value for each trial.")
    if n_trials is not None and len(column) != n_trials:
        raise ValueError(f"{name} has {len(column)} values and y_true has {n_trials}. Pass one value for each trial.")
    return column


def _is_target(labels: NDArray) -> NDArray[np.bool_]:
    if labels.dtype.kind == "b":
        return labels
    if labels.dtype.kind in "fiu":
        # Comparisons, because finding the distinct labels would cost more than the metric.
        target = labels == 1
        if any((target | (labels == other)).all() for other in (0, -1)):
            return target

    text = labels.astype(str)
    words = {label: label.strip().lower() for label in set(text.tolist())}
    found = set(words.values())
    if found <= IS_TARGET.keys() and not mixes_negatives(found):
        return np.isin(text, [label for label, word in words.items() if IS_TARGET[word]])

    if found & {"none", "nan", "<na>", ""}:
        raise ValueError("y_true has trials with no label. Read the list's key, or leave those trials out.")
    if labels.dtype.kind == "f" and (labels != labels.round()).any():
        raise ValueError("y_true looks like scores. Are the arguments swapped? The order is y_true, y_score.")
    shown = ", ".join(sorted(words)[:5]) + (", ..." if len(words) > 5 else "")
    raise ValueError(
        f"Cannot tell which of the labels in y_true ({shown}) marks a target trial. Pass booleans, such as "
        "labels == target_label or claimed_speaker == true_speaker; 1/0, 1/-1 and target/nontarget work too. "
        "The labels come first and the scores second."
    )
