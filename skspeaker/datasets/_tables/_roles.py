"""Which column of a table plays which role."""

import re
from collections.abc import Collection, Mapping, Sequence

from skspeaker.datasets._tables._cells import column_name, fold

type Columns = Sequence[str] | Mapping[str, str | None] | None


class Roles:
    """The usual names for each role, and the user's ``columns``: every name in order, or a choice for some roles.

    ``aliases`` holds groups of space-separated names for each role; an earlier group wins over a later one.
    """

    def __init__(self, aliases: Mapping[str, Sequence[str]], columns: Columns) -> None:
        chosen = dict(columns) if isinstance(columns, Mapping) else {}
        listed = list(columns) if isinstance(columns, list | tuple) else []
        names = [*listed, *filter(None, chosen.values())]
        valid = all(isinstance(name, str) for name in names) and chosen.keys() <= aliases.keys()
        if not (valid and (listed or columns is None or columns == chosen)):
            raise ValueError(
                f"columns must list every column's name, or be a dict from roles ({', '.join(aliases)}) "
                f"to names in the header; got {columns!r}."
            )
        self.aliases, self.listed = aliases, listed
        self.chosen = {role: column_name(name) if name else None for role, name in chosen.items()}

    def candidates(self, names: Collection[str], role: str) -> list[str]:
        """The columns that may play a role: the user's choice, else those with the best usual name."""
        if role in self.chosen:
            return [name for name in names if name == self.chosen[role]]
        keys = {name: re.sub(r"[\W_]", "", fold(name)) for name in names if name not in self.chosen.values()}
        groups = ([name for name in keys if keys[name] in group.split()] for group in self.aliases[role])
        return next(filter(None, groups), [])

    def is_header(self, cells: list[str]) -> bool:
        """Whether these cells name the first two roles, of which the user may waive the second."""
        names, (first, second, *_) = list(map(column_name, cells)), self.aliases
        return bool(
            self.candidates(names, first) and (self.candidates(names, second) or not self.chosen.get(second, 1))
        )
