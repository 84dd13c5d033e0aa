"""The feature block `history/1`: what the past events say of a pair, as columns and as words."""
