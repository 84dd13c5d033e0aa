"""Link predictors. `registry` lists them by name."""
