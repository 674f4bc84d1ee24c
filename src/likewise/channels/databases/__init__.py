"""The `databases` channel: SQLite files, by schema and rows."""
