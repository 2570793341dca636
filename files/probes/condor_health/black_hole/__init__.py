"""Finds a node that fails every job, from how its jobs end. docs/black-holes.md has the rule."""
