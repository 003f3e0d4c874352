"""Data, training, evaluation and export: the only package that imports torch."""
