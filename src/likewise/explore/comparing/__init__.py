"""Running made-up cases on both sides, within a budget, and keeping a little of what each showed."""
