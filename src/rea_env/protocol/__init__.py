"""The sans-IO protocol core: bytes and the time go in; bytes, deadlines and requests for loads come out."""
