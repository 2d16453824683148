"""Finding credentials in a capture, and replacing them."""
