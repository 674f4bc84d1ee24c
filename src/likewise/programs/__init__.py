"""From a side as it is written to a program that is built, found and stamped."""
