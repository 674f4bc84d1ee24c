"""The guards against a pass that shows nothing. Every way to run cases, or to read a past run, goes through them."""
