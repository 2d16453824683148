"""What the capture shows by itself: entities, the relations between them, and how each write changed them."""
