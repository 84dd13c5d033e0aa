"""Message passing for GNN layers: one interface, on DGL, sparse torch or dense matrices."""
