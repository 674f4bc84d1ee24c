"""The folders that a side runs in, and what keeps it there."""
