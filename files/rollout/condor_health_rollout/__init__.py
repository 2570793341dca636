"""The logic of the role condor_health. It is staged for a run, and never installed."""
