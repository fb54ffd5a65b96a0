"""The tables that the paper printed, and their audit."""
