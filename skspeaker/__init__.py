"""Speaker verification as scikit-learn estimators."""
