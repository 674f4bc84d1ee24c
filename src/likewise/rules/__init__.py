"""Ruleset parity."""
