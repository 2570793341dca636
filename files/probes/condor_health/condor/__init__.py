"""Runs HTCondor's tools."""
