"""What a program says of itself in `--help`."""
