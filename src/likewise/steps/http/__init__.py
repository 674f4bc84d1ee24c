"""The step kind `http` and the channel `response`: a side's server, the requests to it, and its replies."""
