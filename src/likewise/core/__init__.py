"""The vocabulary that every other package shares. Named tuples, since they are frozen and quick to import."""
