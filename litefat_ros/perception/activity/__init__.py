"""Streaming activity classification with LiteFat: key frames, features, inference and hysteresis."""
