"""Proposes and scores every plausible plan for a file, from its first rows."""
