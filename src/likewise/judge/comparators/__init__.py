"""The ways to compare two contents, a file for each."""
