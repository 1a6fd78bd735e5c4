"""What each format version added, so that older files open."""

from typing import Any

FORMAT_VERSION = 2
# The version that added attributes to a class, and the values with which an older model behaves as it did
_ADDED: dict[int, dict[str, dict[str, Any]]] = {2: {"ScoreNormalizer": {"exclude_nearest": False}}}


def migrate(value: Any, version: int) -> None:
    """Bring a model's JSON value from `version` up to date, in place."""
    if version == FORMAT_VERSION or not isinstance(value, dict | list):
        return
    match value:
        case {"object": [str(name), dict(state)]}:
            for later in range(version + 1, FORMAT_VERSION + 1):
                state.update(_ADDED[later].get(name, {}))
    for part in value.values() if isinstance(value, dict) else value:
        migrate(part, version)
