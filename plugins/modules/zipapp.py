#!/usr/bin/python
"""Lets ansible-doc find zipapp.yml. The action plug-in of this name does the work."""
