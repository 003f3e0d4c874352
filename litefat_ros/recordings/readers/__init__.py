"""Readers of video files and bags."""
