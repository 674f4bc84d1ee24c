"""Reading a user's rows or events from JSON, JSON Lines or CSV, for `rules` and `layers`."""
