"""`check --against`: today's port, judged by what a git revision demanded of it."""
