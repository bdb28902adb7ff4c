"""Whether one chain is true, or follows from the writer's earlier lines."""
