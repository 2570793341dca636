"""One file per subcommand, with a docstring, `configure(parser)` and `run(args) -> int`."""
