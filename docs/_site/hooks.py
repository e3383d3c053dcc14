"""MkDocs hooks that add the README, the examples and the reference to the pages under docs/."""

import re
import runpy
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
LANGUAGES = {
    ".py": "python",
    ".pyx": "cython",
    ".pxd": "cython",
    ".c": "c",
    ".sh": "sh",
    ".mlir": "",
    ".toml": "toml",
}


def _generated_pages() -> dict[str, dict[str, str]]:
    reference = runpy.run_path(str(Path(__file__).with_name("reference.py")))
    return {"api": reference["api_pages"](), "ops": reference["op_pages"]()}


def _source_page(path: Path) -> str:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    sections = [
        f"## {file.relative_to(ROOT)}\n\n"
        f"````{LANGUAGES[file.suffix]}\n{file.read_text('utf-8')}````\n"
        for file in files
        if file.suffix in LANGUAGES and "build" not in file.relative_to(ROOT).parts
    ]
    return "\n".join([f"# {path.name}", "", *sections])


def on_config(config: Any) -> None:
    config["generated"] = pages = _generated_pages()
    for title, folder in (("API reference", "api"), ("Op lists", "ops")):
        config.nav.append({title: [f"{folder}/{name}.md" for name in pages[folder]]})


def on_files(files: Any, config: Any) -> None:
    readme = (ROOT / "README.md").read_text("utf-8").replace("](docs/", "](")
    pages = {"index.md": readme.replace("](examples", "](../examples")}
    for folder, named in config["generated"].items():
        pages.update({f"{folder}/{name}.md": text for name, text in named.items()})
    texts = [*pages.values(), *(file.content_string for file in files.documentation_pages())]
    for target in {
        found for text in texts for found in re.findall(r"\.\./((?:examples|pyir/)[^)#]*)\)", text)
    }:
        if (ROOT / target).exists():
            pages[f"{target.rstrip('/')}.md"] = _source_page(ROOT / target)
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))


def on_page_markdown(markdown: str, page: Any, **_: object) -> str:
    """In a checkout these links leave docs/. On the site they lead to the pages added above."""
    top = "../" * page.file.src_uri.count("/")
    markdown = re.sub(r"\]\((?:\.\./)+README\.md", f"]({top}index.md", markdown)
    return re.sub(r"\]\((?:\.\./)+((?:examples|pyir/)[^)#]*?)/?\)", rf"]({top}\1.md)", markdown)
