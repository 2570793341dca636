"""The root supervisor behind `condor-health watch`."""
