"""Schedules branches on threads and parts. Scheduling never changes a result."""
