"""Applying `normalize` rules."""
