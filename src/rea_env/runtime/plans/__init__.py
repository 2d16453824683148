"""The interpreter: runs plans on a store, for serving and for learning alike."""
