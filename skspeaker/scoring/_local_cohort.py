"""A cohort from the place of use."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.base import BaseEstimator

from skspeaker.scoring._cohort import Cohort
from skspeaker.scoring._normalization import CohortNormalizer, NormalizedSpeaker
from skspeaker.verifier import Items, Name, Names, Scores

_SAME_VOICE = 2.5  # deviations over the typical pair, at which two groups of recordings are taken for one person
_IQR_PER_DEVIATION = 1.349
_TOP_SHARE = 0.5
_FLOOR_QUANTILE = 0.05
_RAW_SHARE = 1  # of the raw score beside the normalised one: where a place moves little, 25 people only add noise


def _standardized(scores: Scores) -> Scores:
    """Each row by its median and its quartiles, which the few scores of the same person hardly move."""
    low, middle, high = np.nanquantile(scores, [0.25, 0.5, 0.75], axis=1, keepdims=True)
    return (scores - middle) / np.maximum((high - low) / _IQR_PER_DEVIATION, 1e-9)


def guess_speakers(scores: Scores) -> Names:
    """A made-up name for each recording, from the matrix of their scores on each other."""
    rows = _standardized(np.where(np.eye(len(scores), dtype=bool), np.nan, scores + scores.T))
    pairs = (rows + rows.T)[np.triu_indices(len(scores), 1)] / 2
    top = max(pairs.max(), _SAME_VOICE)
    clusters = fcluster(linkage(top - pairs, "average"), top - _SAME_VOICE, "distance")
    return np.strings.add("unlabelled voice ", clusters.astype(str))


class LocalNormalizer(CohortNormalizer):
    """Adaptive S-norm around a fitted model. Only `adapt` makes one."""

    _given = ()

    def _learn(self, model: BaseEstimator, items: Items, y: Names, scores: Scores) -> Self:
        self.estimator_ = model
        cohort = Cohort("as", max(2, round(_TOP_SHARE * len(y))), exclude_nearest=True)
        self._learn_cohort(items, y, cohort, None)
        # Whoever is less like this cohort than its own members are may be from elsewhere, and gains nothing by it.
        owners = self.cohort_.z_owners
        moments = self.cohort_.moments(scores, owners, np.arange(len(y)), owners)
        mean, deviation = np.quantile(moments, _FLOOR_QUANTILE, axis=1).tolist()
        raw_weight = _RAW_SHARE / float(moments[1].mean())
        self.cohort_ = self.cohort_._replace(least_mean=mean, least_deviation=deviation, raw_weight=raw_weight)
        return self

    def _adopt(self, names: Sequence[Name], models: Sequence[object]) -> list[NormalizedSpeaker]:
        """Models that the inner verifier made earlier."""
        return self._normalized(models, names) if models else []

    def _voices(self) -> tuple[Items, list[str]]:
        """The cohort's items, and the name that each is under."""
        return self.cohort_.z_items, [self.cohort_.names[owner] for owner in self.cohort_.z_owners]
