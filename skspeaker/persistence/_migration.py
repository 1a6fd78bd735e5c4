"""Older formats. This is the only place that knows their names."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from skspeaker.persistence._classes import listed
from skspeaker.scoring import (
    CalibratedSpeaker,
    CalibratedVerifier,
    Calibration,
    Cohort,
    ConditionalAdapter,
    Conditioned,
    FusedVerifier,
    Heard,
    Views,
)
from skspeaker.verifier import Chain, Verifier, Wrapper

FORMAT_VERSION = 5
type State = dict[str, Any]  # as a file has it, so its values may be of types that no longer exist

_RENAMED = {
    "_training_names": "training_names_",
    "_frame_names": "frame_names_in_",
    "_columns": "columns_",
    "_floor": "variance_floor_",
    "_history": "statistics_",
    "_basis": "basis_",
    "_ratios": "ratios_",
    "_assigned": "assigned_",
    "_shortfall": "shortfall_",
}
_DERIVED = ("classes_", "_n_features_out", "_knows_durations", "threshold_", "_model")
RECORD_FIELDS = {  # formats 1 and 2 wrote these without names
    "CalibratedSpeaker": ("model", "seconds"),
    "ConditionalSpeaker": ("condition", "model"),
    "NormalizedSpeaker": ("name", "model", "mean", "deviation"),
}
RETIRED = ("Bundle", "TotalVariability")  # these reach the migrations of their owners as plain dicts


def _named_items(items: Any, verifier: Verifier) -> Any:
    """A Bundle's parts meant what the verifier that made it took them for."""
    if not isinstance(items, dict):
        return items
    first, *rest = parts = items["parts"]
    match verifier:
        case FusedVerifier():
            return Views(
                tuple(map(_named_items, parts, (Chain(e).verifier for e in verifier.estimators_), strict=True))
            )
        case ConditionalAdapter():
            return Conditioned(
                first, tuple(_named_items(part, Chain(verifier.estimators_[0]).verifier) for part in rest)
            )
        case CalibratedVerifier():
            (seconds, _), inner = rest[0].T, _named_items(first, verifier._inner.verifier)
            return Heard(
                inner,
                rest[1],
                seconds,
                seconds,
                seconds,
                np.empty((len(seconds), 0), np.float32),
                [np.empty((0, 2))] * len(seconds),
            )
    return _named_items(items, cast(Wrapper, verifier)._inner.verifier)


def _cohort(state: State) -> None:
    if "cohort_names_" in state:
        sides = {name: state.pop(f"_{name}") for name in ("z_items", "z_owners", "t_models", "t_owners", "t_moments")}
        sides["z_items"] = _named_items(sides["z_items"], Chain(state["estimator_"]).verifier)
        settings = (state.pop("method_"), state.pop("_top"), state.pop("_excludes_nearest", False))
        state["cohort_"] = Cohort(
            *settings, state.pop("cohort_names_"), **{k: v for k, v in sides.items() if v is not None}
        )


def _calibration(state: State) -> None:
    if "calibrated_" in state:
        old = [
            state.pop(f"_{name}", None)
            for name in ("weights", "offset", "duration_range", "impostor_scores", "n_pairs")
        ]
        state["calibration_"] = Calibration(*old) if state.pop("calibrated_") else None


def _encoder(state: State) -> None:
    """Every network was run as it was, with WeSpeaker's front end."""
    state.update(family="wespeaker", precision="float32", detect_speech=False)
    if rate := state.get("sample_rate_"):
        state.update(network_=state["_model"], dimension_=state["_n_features_out"], min_seconds_=rate // 40 / rate)
        state.update(family_="wespeaker", precision_="float32")


def _projection(state: State) -> None:
    state["soft"] = False
    if "components_" in state:
        state["removed_"] = np.ones(len(state["components_"]), state["components_"].dtype)


_TO_3: dict[str, Callable[[State], None]] = {
    "ScoreNormalizer": _cohort,
    "TNormScorer": _cohort,
    "CalibratedVerifier": _calibration,
    "CalibratedSpeaker": lambda state: state.update(
        CalibratedSpeaker(state["model"], state["seconds"] or math.inf)._asdict()
    ),
    "EmbeddingTransformer": _encoder,
    "NAP": _projection,
    "CosineScorer": lambda state: state.update(half=False),
    "MFCCTransformer": lambda state: state.update(detect_speech=False, upsample=False),
    "MACVTransformer": lambda state: state.update(detect_speech=False, upsample=False),
    "VADTransformer": lambda state: state.update(method="energy", margin_seconds=0.2),
}

_SHORT_PROBES = 0.87  # the least clarity, and so the cautious guess for evidence that does not say
_TO_5: dict[str, Callable[[State], None]] = {
    "CalibratedSpeaker": lambda state: state.update(relief=0.0),
    "NAP": lambda state: state.update({"shares_": None} if "mean_" in state else {}, selective=False, with_mean=True),
    "Evidence": lambda state: state.update(rows=np.insert(state["rows"], 3, _SHORT_PROBES, axis=1)),
}


def migrate(name: str, state: State, version: int) -> State:
    """The parameters and state of one of our classes, as today's format has them."""
    if version < 2 and name == "ScoreNormalizer":
        state["exclude_nearest"] = False
    if version < 3 and getattr(listed(name), "__module__", "").startswith("skspeaker."):
        if issubclass(listed(name), Verifier) and any(key.endswith("_") for key in state):
            state.setdefault("_training_names", ())  # a wrapped verifier had none
        _TO_3.get(name, lambda state: None)(state)
        state = {_RENAMED.get(key, key): value for key, value in state.items() if key not in _DERIVED}
    if version < 4 and name == "Cohort":
        state["raw_weight"] = 0
    if version < 5:
        _TO_5.get(name, lambda state: None)(state)
    return state
