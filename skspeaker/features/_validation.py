"""What the steps after the front end accept: frames, or an ordinary table."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from skspeaker.audio import is_column_of_recordings, is_one_recording, only_column
from skspeaker.features._frames import as_frames, is_frames

INPUT_STATE = ("n_features_in_", "feature_names_in_", "frame_names_in_")  # what `check_frames` records
type Columns = str | slice | Sequence[int] | Sequence[str] | None
type FeatureNames = NDArray[np.object_]


def first_row(X: Any) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[(0,) * X.ndim] if X.size else None
    if is_column_of_recordings(X):
        X = X[:, 0]
    is_column = hasattr(X, "null_count") and not hasattr(X, "schema")  # of polars or Arrow
    if is_column or isinstance(X := only_column(X), list | tuple) or (isinstance(X, np.ndarray) and X.ndim):
        return X[0] if len(X) else None
    return None


def holds_frames(X: Any) -> bool:
    """Whether `X` is `Frames` or a sequence of 2-D arrays."""
    return is_frames(X) or getattr(first_row(X), "ndim", None) == 2


def refuse_audio(estimator: BaseEstimator, X: Any, wanted: str) -> None:
    """Explain the commonest mistake: a missing or misplaced front end."""
    if is_one_recording(X) or is_one_recording(first_row(X)):
        raise ValueError(
            f"{type(estimator).__name__} takes {wanted}, but X holds recordings or text. "
            "Start the Pipeline with MFCCTransformer or another step that reads audio."
        )


def check_frames(estimator: BaseEstimator, X: Any, *, reset: bool, tables: bool = True) -> Any:
    """Validate `X` and its width. Return `Frames`, or a float array if it is a table."""
    name = type(estimator).__name__
    if not reset:
        check_is_fitted(estimator, "n_features_in_")
    if not holds_frames(X):
        refuse_audio(estimator, X, "features")
        if not tables:
            raise ValueError(
                f"{name} needs a time axis, and a table has none. Pass Frames or a list of "
                "(n_frames, n_features) arrays; in a Pipeline, put this step before the pooling."
            )
        return validate_data(estimator, X, reset=reset, dtype=[np.float64, np.float32])
    frames = as_frames(X)
    if not len(frames):
        raise ValueError("X holds no recordings. Check the mask that selected them.")
    if reset:
        estimator.n_features_in_ = frames.shape[1]
        estimator.frame_names_in_ = frames.feature_names
        vars(estimator).pop("feature_names_in_", None)
    elif frames.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {frames.shape[1]} features, but {name} is expecting {estimator.n_features_in_} features "
            "as input. Extract them with the settings that it was fitted with."
        )
    return frames


def chosen_columns(estimator: BaseEstimator, name: str) -> NDArray[np.intp]:
    """The positions that a parameter selects among a fitted step's input columns. None selects all."""
    selection = getattr(estimator, name)
    names = input_names(estimator, None)
    try:
        if (patterns := np.atleast_1d(selection)).dtype.kind == "U":
            matches = [[k for k, name in enumerate(names) if fnmatchcase(name, pattern)] for pattern in patterns]
            selection = list(dict.fromkeys(chain(*matches))) if all(matches) else []
        columns = np.arange(len(names))[slice(None) if selection is None else selection]
    except IndexError, TypeError:
        columns = np.empty(0, np.intp)
    if columns.ndim != 1 or not len(columns):
        raise ValueError(
            f"{type(estimator).__name__}: {name} must be a slice, or positions or patterns of names among the "
            f"{len(names)} features ({names[0]} to {names[-1]}); got {getattr(estimator, name)!r}."
        )
    return columns


def input_names(estimator: BaseEstimator, input_features: Any) -> NDArray[np.object_]:
    """The names of the columns that a fitted step takes."""
    check_is_fitted(estimator, "n_features_in_")
    columns = getattr(estimator, "feature_names_in_", None)
    if input_features is None:
        input_features = columns if columns is not None else getattr(estimator, "frame_names_in_", None)
    elif columns is not None and not np.array_equal(columns, input_features):
        raise ValueError("input_features is not equal to feature_names_in_.")
    if input_features is None:
        input_features = [f"x{column}" for column in range(estimator.n_features_in_)]
    if np.size(input_features) != estimator.n_features_in_:
        raise ValueError(f"input_features should have length equal to {estimator.n_features_in_}.")
    return np.asarray(input_features, dtype=object)
