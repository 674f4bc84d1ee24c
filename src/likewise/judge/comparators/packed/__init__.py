"""The binary formats. Each is opened when a side is observed, and its opened form is what the judge compares."""
