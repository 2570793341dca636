"""Checks for Nagios, Icinga and their kin."""
