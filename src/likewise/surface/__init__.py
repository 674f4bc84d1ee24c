"""What a program offers: flags from its help or its parser, symbols and tests from its source."""
