"""What lies around `pyir._core`: containers, interning, op tables, checked edits and handles."""
