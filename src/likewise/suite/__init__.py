"""From likewise.toml, case files and known differences to core types, with every mistake at its file and line."""
