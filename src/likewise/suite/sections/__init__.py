"""The config's tables, a file for each: its keys, and what they become."""
