"""What clients and servers agree on besides the call itself: batches, nonces, override headers and so on.

Each convention is one module. `dialect.Conventions` holds what one capture shows of them, and applies them
alike to recorded exchanges and to served requests, so that the learner and handlers see plain calls only.
"""
