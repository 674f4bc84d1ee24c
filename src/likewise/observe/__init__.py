"""Running a side on a case: the only code that starts processes or touches a sandbox."""
