"""The layouts in which graphs are published. `graph_rows.parse_graph` reads a file with them."""
