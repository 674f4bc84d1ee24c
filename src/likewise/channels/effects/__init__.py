"""The `effects` channel: what a side does beside its output and its files' content."""
