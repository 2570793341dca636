#!/usr/bin/python
"""Lets ansible-doc find read_variables.yml. The action plug-in of this name does the work."""
