"""Selects and plays the alarm's tones."""
