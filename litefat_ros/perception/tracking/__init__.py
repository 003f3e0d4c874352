"""Face search, face tracking and driver selection."""
