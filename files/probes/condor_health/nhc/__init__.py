"""Runs and translates the configuration of LBNL Node Health Check."""
