"""From results to tables, charts and a page."""
