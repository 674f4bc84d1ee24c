"""Starting programs, collecting their output and ending them."""
