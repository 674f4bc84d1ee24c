"""Layered parity: recomputing published results from their archive, a layer at a time."""
