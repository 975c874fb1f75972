"""The `spatial-relations` command, one subcommand a file."""
