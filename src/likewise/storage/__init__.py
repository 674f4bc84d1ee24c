"""What likewise stores: verdicts, recordings and results."""
