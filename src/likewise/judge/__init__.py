"""Judging is pure: a case and its observations go in, and a verdict comes out."""
