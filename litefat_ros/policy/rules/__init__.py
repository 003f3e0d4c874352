"""One rule class per alert cause, and the registry of causes."""
