"""Which of the reference's lines each case runs, and so which of them are proven."""
