"""What users' files may hold. The same tables validate them and become the JSON Schema."""
