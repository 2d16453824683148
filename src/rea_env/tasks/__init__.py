"""Tasks: their files, their rewards, their proofs and their generation."""
