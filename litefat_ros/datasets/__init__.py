"""Readers for the supported layouts of labelled recordings, used in training and evaluation."""
