"""Running a suite: programs, workers and what is stored."""
