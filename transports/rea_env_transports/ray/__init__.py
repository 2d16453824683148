"""The same server in Ray actors, behind a front. Ray starts, places and restarts them."""
