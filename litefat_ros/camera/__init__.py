"""Decodes camera messages to images, filters their timestamps and checks the camera's health."""
