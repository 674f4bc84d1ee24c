"""The pages and files that the ledger and coverage write."""
