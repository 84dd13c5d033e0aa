"""Self-contained HTML pages. Every value is escaped, and a page loads nothing from elsewhere."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from oodlink.learning.metrics import metric_title


def render_page(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("oodlink.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"svg_address": _svg_address, "metric_title": metric_title}
    return environment.get_template(template).render(**values)


def _svg_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
