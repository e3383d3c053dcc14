"""What every transformation stands on: the rewriter, listeners and the base of passes."""
