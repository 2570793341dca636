"""The workers in which checks run, and their schedule."""
