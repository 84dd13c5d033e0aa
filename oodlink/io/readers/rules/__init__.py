"""The rules that are particular to graphs: what a file's columns and rows mean, in any format."""
