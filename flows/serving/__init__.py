"""`oodlink up`: the servers, the deployments, and the processes of their runs."""
