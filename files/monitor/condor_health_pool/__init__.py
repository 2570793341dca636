"""The pool-wide view of node health: reads the collector and schedds, and changes nothing."""
