"""The format language: from the `syntax` of a class to steps that a parser or printer runs."""
