"""Pure code that the probe shares with the pool's program. It imports nothing else of theirs."""
