"""The kinds of step, a package for each."""
