"""Random graph models (Def. 1): draw positions `X_i`, then link with probability `W(X_i, X_j)`."""
