"""YAML, JSON and TOML as plain data that still knows its lines."""
