"""One module for each subcommand: its options, the call, and what it prints."""
