"""From a capture and its manifest to a model: observe a history, explain it, verify the plans."""
