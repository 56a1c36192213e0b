"""Reports as single HTML files that need no script, font or network. All values are escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tcrag_core.text.given import well_formed


def render(template: Path, **values: object) -> str:
    """The template may extend `page.html`."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return well_formed(environment.get_template(template.name).render(values))
