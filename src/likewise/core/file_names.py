"""What likewise's files and folders are called in a project."""

CONFIG_NAME = "likewise.toml"
KNOWN_NAME = "likewise.known.yaml"
LEDGER_NAME = "likewise.ledger.json"
PAGE_NAME = "PARITY.md"
RECORDINGS_FOLDER = "recordings"
STORE_FOLDER = ".likewise"
