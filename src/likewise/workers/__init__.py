"""The processes in which programs are run and judged."""
