"""The commands that read or make data and models, and run no study."""
