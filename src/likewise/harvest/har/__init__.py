"""Turning a browser's or a proxy's capture, a HAR file, into a case of `http` steps."""
