"""Routes parse a request, call a service and respond. Their docstrings are the API reference."""
