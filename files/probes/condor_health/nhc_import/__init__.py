"""Translates the configuration of LBNL Node Health Check into native checks."""
