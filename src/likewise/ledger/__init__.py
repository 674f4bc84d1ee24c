"""How much of the reference is proven, from evidence alone."""
