"""Training data: feature extraction from labelled recordings, and sampling of training sequences."""
