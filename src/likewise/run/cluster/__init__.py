"""Running cases on a Dask cluster that someone else has started."""
