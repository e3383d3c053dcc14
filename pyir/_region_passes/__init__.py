"""The four region passes. They lie below the greedy driver, which runs them between rounds."""
