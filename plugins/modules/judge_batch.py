#!/usr/bin/python
"""Lets ansible-doc find judge_batch.yml. The action plug-in of this name does the work."""
