"""GMM-UBM verification."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import Tags

from skspeaker._runtime.parallel import map_items, slices
from skspeaker._runtime.parameters import Seed, check_choice, check_number
from skspeaker.features import Stored, check_frames, stretches
from skspeaker.mixture._background import OnBackground, each_recording
from skspeaker.mixture._gaussians import Doubles, Floats, Gaussians, coefficients
from skspeaker.mixture._likelihood_ratio import mean_log_ratios
from skspeaker.mixture._statistics import Statistics
from skspeaker.mixture._ubm import UBM
from skspeaker.verifier import Groups, Name, Names, Pairs, Positions, Scores, Verifier, group_rows, take

_SPEAKERS_AT_ONCE = 512


def map_adapt(
    background: Gaussians, statistics: Statistics, relevance: float, weights: bool, variance_floor: Doubles | None
) -> tuple[Doubles, Doubles, Doubles]:
    """A speaker's weights, means and variances. Variances are adapted only if a floor is given for them."""
    counts = statistics.counts[:, None]
    means = (statistics.sums + relevance * background.means) / (counts + relevance)
    shares, variances = background.weights, background.variances
    if variance_floor is not None and statistics.squares is not None:
        squares = (statistics.squares + relevance * (variances + background.means**2)) / (counts + relevance)
        variances = np.maximum(squares - means**2, variance_floor)
    if weights:
        alpha = statistics.counts / (statistics.counts + relevance)
        shares = alpha * statistics.counts / statistics.counts.sum() + (1 - alpha) * shares
        shares /= shares.sum()
    return shares, means, variances


def _ratios(gaussians: Gaussians, changes: Floats, top: int, work: tuple[Stored, Positions | None]) -> Doubles:
    frames, columns = work
    changes = changes if columns is None else changes.take(columns, 2)
    return np.sum(
        [mean_log_ratios(gaussians, changes, top, part) * (len(part) / len(frames)) for part in stretches(frames)], 0
    )


class UBMAdapter(Verifier[list[Stored], Statistics], OnBackground):
    """The GMM-UBM verifier of Reynolds, Quatieri and Dunn (2000).

    A speaker is the background model with its means moved by MAP: (F + r m) / (n + r). A score is the
    mean log-likelihood ratio per frame between the speaker and the background.

    Parameters
    ----------
    n_components : int or "auto", default=128
        The number of Gaussians.
    relevance : float, default=16
        The relevance factor r: how many frames move a mean half way.
    n_top : int or None, default=5
        Score each frame on this many of the background's best components. None scores exactly.
    adapt_weights, adapt_variances : bool, default=False
        Adapt these as well as the means.
    max_iter : int, default=0
        EM iterations after k-means.
    max_frames : int, optional
        Train the background model on an even sample of at most this many frames.
    ubm : UBM, optional
        The background model, in place of one made from the parameters here. A fitted one is used as it
        is, and survives ``clone``.
    random_state, n_jobs, verbose
        As in `UBM`.

    Attributes
    ----------
    ubm_ : UBM
    classes_ : ndarray
        The enrolled names.
    speakers_ : dict
        Each name's `Statistics`.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> ann, bob, call = rng.normal([[[0.5]], [[-0.5]], [[0.5]]], 1, (3, 400, 6))
    >>> UBMAdapter(4, random_state=0).fit([ann, bob], ["ann", "bob"]).predict([call]).tolist()
    ['ann']
    """

    def __init__(
        self,
        n_components: int | str = 128,
        *,
        relevance: float = 16,
        n_top: int | None = 5,
        adapt_weights: bool = False,
        adapt_variances: bool = False,
        max_iter: int = 0,
        max_frames: int | None = None,
        ubm: UBM | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.relevance = relevance
        self.n_top = n_top
        self.adapt_weights = adapt_weights
        self.adapt_variances = adapt_variances
        self.max_iter = max_iter
        self.max_frames = max_frames
        self.ubm = ubm
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_number(self, "relevance", strict=True)
        check_number(self, "n_top", 1, integer=True, also=(None,))
        check_choice(self, "adapt_weights", (False, True))
        check_choice(self, "adapt_variances", (False, True))

    def _fit(self, X: Any, y: Names) -> list[Stored]:
        self._check_parameters()
        X = check_frames(self, X, reset=True)
        self._fit_ubm(X)
        return each_recording(X)

    def _represent(self, X: Any) -> list[Stored]:
        return self._recordings(X)

    def _speakers(
        self, items: list[Stored], groups: Groups, names: Sequence[Name | None], olds: Sequence[Statistics | None]
    ) -> list[Statistics]:
        fresh = self._statistics([take(items, group) for group in groups], squares=self.adapt_variances)
        return [new if old is None else old + new for new, old in zip(fresh, olds, strict=True)]

    def _changes(self, background: Gaussians, models: Sequence[Statistics]) -> Floats:
        """How each speaker's log densities differ from the background's; see `mean_log_ratios`."""
        floor = self.ubm_.variance_floor_ if self.adapt_variances else None
        if self.adapt_variances and models[0].squares is None:
            raise ValueError("These speakers were enrolled with adapt_variances=False. Enroll them again.")
        width = 1 + (2 if self.adapt_variances else 1) * self.n_features_in_
        base = coefficients(background.weights, background.means - background.centre, background.variances)
        changes = np.ones((len(models), len(base), 1 + width), np.float32)
        for change, model in zip(changes, models, strict=True):
            weights, means, variances = map_adapt(background, model, self.relevance, self.adapt_weights, floor)
            change[:, 1:] = (coefficients(weights, means - background.centre, variances) - base)[:, :width]
        return np.ascontiguousarray(changes.transpose(1, 2, 0))

    def _score(self, items: list[Stored], models: Sequence[Statistics], pairs: Pairs = None) -> Scores:
        self._check_parameters()
        background = self.ubm_._gaussians()
        top = min(self.n_top or len(background.weights), len(background.weights))
        if pairs is None:
            scores: Scores = np.empty((len(items), len(models)))
            for part in slices(len(models), _SPEAKERS_AT_ONCE):
                score = partial(_ratios, background, self._changes(background, models[part]), top)
                scores[:, part] = list(map_items(score, [(frames, None) for frames in items], self))
            return scores
        rows, groups = group_rows(pairs[0])
        score = partial(_ratios, background, self._changes(background, models), top)
        work = [(items[row], pairs[1][group]) for row, group in zip(rows, groups, strict=True)]
        scores = np.empty(len(pairs[0]))
        scores[np.concatenate(groups)] = np.concatenate(list(map_items(score, work, self)))
        return scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on a table, where a recording is a single frame
        return tags
