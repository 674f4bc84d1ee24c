"""The `databases` channel: SQLite files and a PostgreSQL database, by schema and rows."""
