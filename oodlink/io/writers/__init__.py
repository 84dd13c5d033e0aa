"""Writing results. A node's name stays text in every format, and is never run as a formula."""

from oodlink.io.writers.pages import require_page_path, write_page
from oodlink.io.writers.tables import require_table_path, write_table

__all__ = ["require_page_path", "require_table_path", "write_page", "write_table"]
