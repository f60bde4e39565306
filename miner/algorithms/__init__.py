"""The mining algorithms: their protocol, their registry and one module for each."""
