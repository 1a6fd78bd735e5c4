"""A verifier around one other."""

from collections.abc import Sequence
from typing import ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skspeaker.verifier._base import Verifier
from skspeaker.verifier._chain import Chain
from skspeaker.verifier._items import Items, Scores


class Wrapper[I: Items = Items, M = object](Verifier[I, M]):
    """A verifier whose parameter `estimator` is fitted as `estimator_`."""

    _given: ClassVar[tuple[str, ...]] = ("estimator",)
    _children = ("estimator_",)
    _state: ClassVar[tuple[str, ...]] = ("estimator_",)
    estimator: BaseEstimator
    estimator_: BaseEstimator

    @property
    def _inner(self) -> Chain:
        check_is_fitted(self, "estimator_")
        return Chain(self.estimator_)

    @property
    def n_features_in_(self) -> int:
        """The number of input features, where the input has any."""
        return self.estimator_.n_features_in_

    def _vectors(self, items: I) -> Scores:
        return self._inner.vectors(items)

    def set_params(self, **params: object) -> Self:
        """Set parameters. The ending of a nested key, such as ``nap__n_components``, sets every key that ends so."""
        short = {key: params.pop(key) for key in list(params) if key.partition("__")[0] not in self.get_params(False)}
        super().set_params(**params)
        for ending, value in short.items():
            super().set_params(**dict.fromkeys(self._keys_ending(ending), value))
        return self

    def _keys_ending(self, ending: str) -> Sequence[str]:
        keys = [key for key in self.get_params() if key.endswith(f"__{ending}")]
        if len(meanings := {"__".join(key.split("__")[-2:]) for key in keys}) > 1 and "__" not in ending:
            raise ValueError(f"The parameter {ending!r} is ambiguous. Name its step: one of {sorted(meanings)}.")
        return keys or [ending]  # scikit-learn explains an unknown key
