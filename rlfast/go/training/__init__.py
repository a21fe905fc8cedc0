"""The stages that train a Go engine. Each keeps its checkpoints in one folder."""
