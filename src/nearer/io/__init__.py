"""Files and containers in, files out. One module per format."""
