"""`check`: the checker's verdict on a folder, and the faults that code can have and plans cannot."""
