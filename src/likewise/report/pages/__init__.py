"""The Markdown pages that the ledger publishes."""
