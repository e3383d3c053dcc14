"""Reads and writes ops, blocks and regions."""
