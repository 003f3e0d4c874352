"""One reader for each storage format of a bag."""
