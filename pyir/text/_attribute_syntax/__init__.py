"""Reads and writes types, attributes and locations."""
