"""What a saved model holds of each class."""

from typing import ClassVar


class DeclaresState:
    """A class that names the attributes which `fit` learns. With its parameters, they are all that `save` writes."""

    _state: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _state_names(cls) -> set[str]:
        """Its own and its bases'."""
        return {name for base in cls.__mro__ for name in vars(base).get("_state", ())}

    def _restore(self) -> None:
        """Derive whatever else a fitted instance needs, once `load` has set its state."""
