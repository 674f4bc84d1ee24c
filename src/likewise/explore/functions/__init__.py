"""Which functions the sides offer, and what to call them with first."""
