"""Reports: turns results into tables, charts and HTML pages."""
