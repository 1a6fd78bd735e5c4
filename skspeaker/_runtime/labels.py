"""The words that mark target and non-target trials, in files and in arrays."""

from collections.abc import Iterable

_YES = "1, +1, 1.0, target, tgt, tar, true, yes, same, genuine, client, t, y"
_NO = "0, -1, 0.0, -1.0, nontarget, non-target, non_target, non target, non, imp, impostor, imposter, "
_NO += "false, no, different, f, n"
IS_TARGET = dict.fromkeys(_YES.split(", "), True) | dict.fromkeys(_NO.split(", "), False)


def mixes_negatives(labels: Iterable[str]) -> bool:
    """Whether both 0 and -1 occur. Beside -1, a 0 may mean either class, or "unknown"."""
    return {"0", "-1"} <= {label.removesuffix(".0") for label in labels}
