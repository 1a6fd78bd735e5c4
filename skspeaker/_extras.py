"""Import of optional dependencies."""

import importlib
from types import ModuleType


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'{purpose} needs the package {module.partition(".")[0]}: pip install "skspeaker[{extra}]" '
            f'(from a checkout: pip install ".[{extra}]").'
        ) from error
