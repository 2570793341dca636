"""One file per subcommand, with a docstring for its help, `configure(parser)` and `run(args)`."""
