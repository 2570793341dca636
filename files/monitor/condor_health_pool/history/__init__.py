"""Reads the schedds' job history, and compares the nodes by it."""
