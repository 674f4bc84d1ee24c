"""Testing the suite: whether its cases can fail, and prove what they claim."""
