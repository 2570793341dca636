"""The config file, the node's settings and its default checks."""
