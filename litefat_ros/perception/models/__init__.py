"""The LiteRT wrapper, the model file formats, the shipped models and the downloaded networks."""
