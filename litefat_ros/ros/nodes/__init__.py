"""One module per executable node."""
