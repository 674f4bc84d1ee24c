"""The config's tables that are about more than running cases."""
