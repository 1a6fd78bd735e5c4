"""The only classes and functions that a saved model can name.

The names are part of the file format: to rename a class or its attributes, raise the format version.
"""

from functools import cache
from importlib import import_module
from typing import Any

_LISTED = {
    "skspeaker.features": "CMVNTransformer DeltaTransformer FramePooler FrontEndUnion HEQTransformer "
    "MACVTransformer MFCCTransformer RASTATransformer VADTransformer",
    "skspeaker.mixture": "Statistics UBM UBMAdapter",
    "skspeaker.scoring": "Augmenter CalibratedVerifier ConditionalAdapter FusedVerifier ScoreNormalizer "
    "TNormScorer VerifierPipeline",
    "skspeaker.scoring._calibration": "CalibratedSpeaker",
    "skspeaker.scoring._conditional": "ConditionalSpeaker",
    "skspeaker.scoring._normalization": "NormalizedSpeaker",
    "skspeaker.scoring._rows": "Bundle",
    "skspeaker.scoring._tnorm": "ScoreColumns",
    "skspeaker.vectors": "CosineScorer EmbeddingTransformer IVectorTransformer NAP PLDAScorer "
    "SupervectorTransformer WCCN",
    "skspeaker.vectors._total_variability": "TotalVariability",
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


@cache
def listed(name: str) -> Any:
    """The class or function of this name, or None if it is not on the list."""
    return getattr(import_module(_MODULES[name]), name) if name in _MODULES else None
