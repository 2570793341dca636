"""The health probe of an HTCondor execute node."""
