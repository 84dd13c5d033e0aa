"""Training models, measuring them, and checking that they keep the contract."""
