"""Running a side on a case: the only code that starts programs or touches a sandbox."""
