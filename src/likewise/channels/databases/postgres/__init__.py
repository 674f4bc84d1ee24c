"""PostgreSQL: a server for the run, a clone of one database for each run of a side, and what was left in it."""
