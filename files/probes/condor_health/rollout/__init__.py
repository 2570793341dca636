"""The logic of the role condor_health: its variables, and the steps that it runs on a node."""
