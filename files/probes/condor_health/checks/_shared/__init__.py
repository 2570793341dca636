"""What more than one check needs."""
