"""Finding differences that no case covers, shrinking them, and testing the suite itself."""
