"""The paper's experiments and pretraining: their settings, their plans and their measurements."""
