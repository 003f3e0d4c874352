"""Finds a hand at the driver's ear with MediaPipe's palm detector and hand landmarker."""
