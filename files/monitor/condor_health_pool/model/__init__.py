"""Nodes, slots and jobs, as the answers show them."""
