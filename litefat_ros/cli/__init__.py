"""The `litefat` command: one module per subcommand, and the only user of argparse."""
