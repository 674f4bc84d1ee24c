"""From validated keys to cases, and back."""
