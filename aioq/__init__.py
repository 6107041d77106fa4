"""What a third party needs to measure a model and check a report. Nothing here imports Django."""
