"""Steps that call a function through a probe, and their channel `result`."""
