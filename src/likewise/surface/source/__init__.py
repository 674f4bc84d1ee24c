"""What a program's source defines, names and tests."""
