"""The `files` channel: what a side leaves in its cwd and home."""
