"""Convert per-frame measurements to events and alerts, without access to images or networks."""
