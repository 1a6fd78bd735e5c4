"""Import of optional dependencies."""

import importlib
import sys
from types import ModuleType


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        unbuilt = extra == "neural" and sys.version_info >= (3, 15)
        raise ImportError(
            f'{purpose} needs the package {module.partition(".")[0]}: pip install "skspeaker[{extra}]" '
            f'(from a checkout: pip install ".[{extra}]").'
            + (" ONNX encoders need Python 3.14 for now: onnxruntime has no build for 3.15." if unbuilt else "")
        ) from error
