"""The run folder: its manifest, its contents and how they are published."""
