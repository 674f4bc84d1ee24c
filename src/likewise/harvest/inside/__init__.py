"""What runs inside the tests' own processes. It keeps to Python 3.8 and the standard library, and starts quickly."""
