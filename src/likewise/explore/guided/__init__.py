"""The search that mutates seeds, and is guided by what the two sides answer."""
