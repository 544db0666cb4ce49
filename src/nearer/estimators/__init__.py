"""scikit-learn estimators: thin adapters over `nearer.study`."""
