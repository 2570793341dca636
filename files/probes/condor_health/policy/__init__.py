"""Pure decisions: from results and holds to the verdict, the ad and events."""
