"""The overlay, the rqt panel and their shared colour palette."""
