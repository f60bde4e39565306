"""Thread pools, pollers and limits that requests share."""
