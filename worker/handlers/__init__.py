"""One handler for each kind of task."""
