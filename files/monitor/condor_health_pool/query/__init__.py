"""Asks the collector and the schedds, with a bound on every wait."""
