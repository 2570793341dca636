"""What goes wrong in a rollout. A ConfigError stops the play; a NodeError fails one node."""


class NodeError(Exception):
    """Something on this node is in the way, in words for the admin."""
