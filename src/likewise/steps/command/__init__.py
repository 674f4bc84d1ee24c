"""Steps that start a side's command: with arguments or from a script, on pipes or on a terminal."""
