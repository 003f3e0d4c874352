"""The stored results of a batch: their format, their conversion from release 0.2.0, and their statistics."""
