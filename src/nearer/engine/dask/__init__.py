"""Everything that knows of Dask: the cluster, answers that stay on it, and their engine."""
