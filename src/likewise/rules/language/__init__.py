"""The built-in rule language."""
