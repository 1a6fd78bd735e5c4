"""Finding the recordings that a trial list names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from skspeaker.audio import Recording
from skspeaker.features import Track

_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,3}$")


def _path_parts(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text)  # macOS spells accents in file names its own way
    return [part for part in text.replace("\\", "/").split("/") if part not in ("", ".")]


class NameIndex:
    """Matches a name to an id, else to a unique ending of a path, with or without its suffix."""

    def __init__(self, rows: Sequence[Recording | Track]) -> None:
        self._rows = rows
        self._ids = defaultdict(list)
        for position, row in enumerate(rows):
            self._ids[row.id and unicodedata.normalize("NFC", row.id)].append(position)
        self._endings: dict[int, dict[str, list[int]]] = {}

    def _ending_in(self, parts: list[str]) -> list[int]:
        depth = len(parts)
        if depth not in self._endings:
            endings = self._endings.setdefault(depth, {})
            here = str(Path.cwd())
            for position, row in enumerate(self._rows):
                if row.file:
                    ending = "/".join(_path_parts(f"{here}/{row.file}")[-depth:])
                    for key in {ending, _SUFFIX.sub("", ending)}:
                        endings.setdefault(key, []).append(position)
        return self._endings[depth].get("/".join(parts), [])

    def matches(self, name: str) -> list[int]:
        """The positions of the recordings that a name fits."""
        name = unicodedata.normalize("NFC", name)
        bare = _SUFFIX.sub("", name)  # the list may say .sph where the files have become .flac
        return (
            self._ids.get(name)
            or self._ending_in(_path_parts(name))
            or self._ids.get(bare)
            or self._ending_in(_path_parts(bare))
        )

    def find(self, name: str, channel: int | None, missing: str) -> int:
        """The position of the named recording. One of the wanted channel comes before an unsplit one."""
        found = self.matches(name)
        if channel is not None:
            sides = [[i for i in found if self._rows[i].channel == side] for side in (channel, None)]
            found = sides[0] or sides[1]
        side = "" if channel is None else f" (channel {channel})"
        if not found:
            raise ValueError(
                f"The trial list names {name!r}{side}, which {missing} in X. A name must be a Recording.id or "
                "the ending of a path."
            )
        if len(found) > 1:
            matches = [self._rows[i].file or self._rows[i].id for i in found[:2]]
            raise ValueError(
                f"The trial list's name {name!r}{side} is ambiguous: it matches {len(found)} recordings, such as "
                f"{matches}. Use more of the path, or give each recording its own id."
            )
        return found[0]
