"""What a forecast adds to a prediction: its candidates, its backtests and their interval."""
