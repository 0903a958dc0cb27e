"""Growing and pruning decision trees within the sensor's budget."""
