"""Where downloads and built models are kept."""

import os
from pathlib import Path


def data_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """scikit-learn's data home. Importing `sklearn.datasets` for it would take longer than loading a model does."""
    return Path(given or os.environ.get("SCIKIT_LEARN_DATA", "~/scikit_learn_data")).expanduser()
