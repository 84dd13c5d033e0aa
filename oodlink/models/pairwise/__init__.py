"""Models that embed each pair of nodes: Zhou, Kutyniok and Ribeiro (2022), Def. 10."""
