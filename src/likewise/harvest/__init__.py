"""Turning the uses that a team's own tests make of a program into cases."""
