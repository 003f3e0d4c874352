"""Eye state and mouth occlusion: patch extraction, inference, and the fusion of both eyes' outputs."""
