"""Finding differences that no case covers, and shrinking them."""
