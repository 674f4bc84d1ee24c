"""Changing a case a little. Each step kind has a `Mutator` (`mutator.py`), which has a row in `table.py`."""
