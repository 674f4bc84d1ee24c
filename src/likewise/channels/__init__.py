"""The channels that any kind of step can fill."""
