"""What the probe stores, with its versions and migrations."""
