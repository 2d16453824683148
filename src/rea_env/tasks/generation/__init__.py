"""Making tasks. Each is drafted by playing it, and kept only if it is proven."""
