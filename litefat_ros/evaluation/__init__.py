"""Score the monitor's output against labels. No module here requires torch."""
