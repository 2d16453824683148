"""Environment folders: settings, recordings, code and data, read from disk."""
