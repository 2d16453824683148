"""Transports for the protocol core. They move bytes and decide nothing."""
