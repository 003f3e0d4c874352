"""Converts an image to one observation: face tracking, eye state, activity, and the network schedule."""
