"""Training of the eye network: example extraction, augmentation, the model and the training run."""
