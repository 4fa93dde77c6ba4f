"""How long each tool takes to solve a coupled system to an error of 0.1%."""
