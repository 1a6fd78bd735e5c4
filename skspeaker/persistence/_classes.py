"""The only classes and functions that a saved model can name, and what it holds of each."""

import dataclasses
import inspect
from functools import cache
from importlib import import_module

from skspeaker._runtime.state import DeclaresState

_LISTED = {
    "skspeaker.features": "CMVNTransformer DeltaTransformer FramePooler FrontEndUnion HEQTransformer "
    "MACVTransformer MFCCTransformer PlaceMargin RASTATransformer VADTransformer",
    "skspeaker.mixture": "Statistics UBM UBMAdapter",
    "skspeaker.scoring": "Augmenter CalibratedSpeaker CalibratedVerifier Calibration Cohort ConditionalAdapter "
    "ConditionalSpeaker Conditioned FusedVerifier Heard NormalizedSpeaker ScoreColumns ScoreNormalizer TNormScorer "
    "VerifierPipeline Views Evidence Home LocalNormalizer DurationFusedVerifier TimedModels TimedViews",
    "skspeaker.vectors": "CosineScorer CovarianceTransformer EmbeddingTransformer IVectorTransformer NAP PLDAScorer "
    "SupervectorTransformer WCCN",
    "skspeaker.diarization": "SpeakerClustering",
    "sklearn.compose": "ColumnTransformer",
    "sklearn.decomposition": "FactorAnalysis FastICA IncrementalPCA PCA TruncatedSVD",
    "sklearn.discriminant_analysis": "LinearDiscriminantAnalysis",
    "sklearn.feature_selection": "SelectKBest SelectPercentile VarianceThreshold f_classif",
    "sklearn.frozen": "FrozenEstimator",
    "sklearn.linear_model": "LogisticRegression",
    "sklearn.pipeline": "FeatureUnion Pipeline",
    "sklearn.preprocessing": "FunctionTransformer MaxAbsScaler MinMaxScaler Normalizer PowerTransformer "
    "QuantileTransformer RobustScaler StandardScaler",
    "sklearn.random_projection": "GaussianRandomProjection",
    "sklearn.svm": "LinearSVC SVC",
}
_MODULES = {name: module for module, names in _LISTED.items() for name in names.split()}
# Fitted state that only some instances have: the names of input columns, and speakers, whom a wrapped verifier lacks
_OPTIONAL = ("feature_names_in_", "frame_names_in_", "speakers_")
_OUTPUT = "_sklearn_output_config"  # the choice made with set_output
# Caches and run-time settings of scikit-learn, which would tie a file to one of its versions
_NOT_STATE = ("_metadata_request", "_skl_callbacks", "_parent_callback_ctx")


@cache
def look_up(name: str) -> object:
    """The class or function of this name, or None if it is not on the list."""
    return getattr(import_module(_MODULES[name]), name) if name in _MODULES else None


def listed(name: str) -> type:
    """The class of this name, which must be on the list."""
    if not isinstance(cls := look_up(name), type):
        raise ValueError(f"it names the class {name!r}, which is not on the list")
    return cls


@cache
def _declared(cls: type) -> tuple[list[str], list[str]] | None:
    """The names of the parameters and of the fitted state of one of our estimators or records."""
    if not (issubclass(cls, DeclaresState | tuple) or dataclasses.is_dataclass(cls)):
        return None
    return list(inspect.signature(cls).parameters), sorted(cls._state_names()) if issubclass(cls, DeclaresState) else []


def saved_state(value: object) -> dict[str, object]:
    """What our classes declare; of scikit-learn's, which declare nothing, every attribute."""
    if not (declared := _declared(type(value))):  # type: ignore[arg-type]
        return {key: part for key, part in vars(value).items() if key not in _NOT_STATE}
    (parameters, state), present = declared, getattr(value, "__dict__", {})
    state = [key for key in state if key in present or key not in _OPTIONAL] if present.keys() & state else []
    return {key: getattr(value, key) for key in (*parameters, *state, *present.keys() & {_OUTPUT})}


def build(name: str, saved: dict[str, object]) -> object:
    """The inverse of `saved_state`."""
    if not (declared := _declared(cls := listed(name))):
        if any(key.startswith("__") or callable(getattr(cls, key, None)) for key in saved):
            raise ValueError(f"it replaces a method of {name}")
        # Parameters that this scikit-learn has and the saving one lacked get their defaults.
        defaults = {key: p.default for key, p in inspect.signature(cls).parameters.items() if p.default is not p.empty}
        stock: object = object.__new__(cls)
        stock.__dict__.update(defaults | saved)
        return stock
    parameters, state = declared
    fitted = saved.keys() & state
    if unknown := saved.keys() - {*parameters, *state, _OUTPUT}:
        raise ValueError(f"{name} has the unknown key {min(unknown)!r}")
    if missing := {*parameters, *(state if fitted else ())} - {*saved, *_OPTIONAL}:
        raise ValueError(f"{name} lacks the key {min(missing)!r}")
    instance = cls(**{key: saved.pop(key) for key in parameters})
    for key, part in saved.items():
        setattr(instance, key, part)
    if fitted and isinstance(instance, DeclaresState):
        instance._restore()
    return instance
