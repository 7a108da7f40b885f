"""MkDocs hooks that build the front page, the order of pages and the references from the source."""

import inspect
import re
from pathlib import Path

import typer.main
from mkdocs.structure.files import File

import edutree
from edutree.cli import app

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
README = (ROOT / "README.md").read_text(encoding="utf-8")


def on_config(config):
    """Order the pages as the README's table does."""
    listed = re.findall(r"^\|.*?\]\(docs/([\w/-]+\.md)\)", README, re.MULTILINE)
    others = sorted(page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md"))
    config.nav = ["index.md", *dict.fromkeys(listed + others)]


def on_files(files, config):
    front = README.replace("](docs/", "](").replace('src="docs/', 'src="')
    front = re.sub(r"\[([^]]*)\]\((?:LICENSE|CHANGELOG\.md)\)", r"\1", front)
    files.append(File.generated(config, "index.md", content=front))


def on_page_markdown(markdown, page, **_):
    reference = {"api.md": _api, "commands.md": _commands}.get(page.file.src_uri)
    return "\n\n".join([markdown, *reference()]) if reference else markdown


def _api():
    members = {name: getattr(edutree, name) for name in edutree.__all__ if name[0] != "_"}
    for title, belongs in [("Classes", inspect.isclass), ("Functions", inspect.isfunction)]:
        yield f"## {title}"
        yield from (_entry(name, member) for name, member in members.items() if belongs(member))
    for prefix in ("jobs", "primitives"):
        yield f"## edutree.{prefix}"
        for name, member in inspect.getmembers(members[prefix], inspect.isfunction):
            yield _entry(f"{prefix}.{name}", member)


def _entry(name, member):
    options = {"heading": name, "toc_label": name}
    return f"::: {member.__module__}.{member.__qualname__}\n    options: {options}"


def _commands():
    group = typer.main.get_command(app)
    parent = group.context_class(group, info_name="edutree", terminal_width=100)
    for name, command in group.commands.items():
        context = command.context_class(command, parent, info_name=name)
        yield f"## edutree {name}\n\n```text\n{command.get_help(context)}\n```"
