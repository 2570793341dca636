"""A QEMU guest with its own kernel, and a pool of one execute node inside it."""
