"""Offline analysis: reads videos and bags, and writes tables, bags, overlays and reports without ROS."""
