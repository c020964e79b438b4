"""Every relative link in the Markdown pages leads to a file, and to a heading if it names one."""
import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import harness

FENCED_CODE = re.compile(r"(?ms)^ *```.*?^ *```")
CODE_SPAN = re.compile(r"`[^`\n]*`")
# An inline link or picture, a link's definition, or an attribute of an HTML tag.
TARGET = re.compile(r'(?m)(?:\]\(|^\[[^\]]+\]: +|\b(?:src|href)=")([^\s")]+)')
HEADING = re.compile(r"(?m)^#+ +(.*\S)")


def prose_of(page):
    return FENCED_CODE.sub("", page.read_text("utf-8"))


def anchors_of(page):
    """Returns the anchors that GitHub gives the headings, which it numbers if they repeat."""
    names = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                    for heading in HEADING.findall(prose_of(page)))
    return {f"{name}-{i}" if i else name for name, count in names.items() for i in range(count)}


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if url.fragment and target.suffix == ".md" and target.exists():
        return unquote(url.fragment) in anchors_of(target)
    return target.exists()


def broken_links(page):
    return [link for link in TARGET.findall(CODE_SPAN.sub("", prose_of(page)))
            if not resolves(page, link)]


class Links(harness.Case):
    def test_every_link_resolves(self):
        pages = [harness.ROOT / "README.md"]
        for folder in "docs", "examples", "results", "tests":
            pages += sorted((harness.ROOT / folder).rglob("*.md"))
        self.assertIn(harness.ROOT / "docs" / "method.md", pages)
        broken = [f"{page.relative_to(harness.ROOT)}: {link}"
                  for page in pages for link in broken_links(page)]
        self.assertFalse(broken, "\n".join(["", *broken]))

    def test_a_missing_file_or_heading_is_found(self):
        (self.folder / "b.md").write_text("# In `check`, too\n## Same\n## Same\n```\n# code\n```\n")
        page = self.folder / "a.md"
        page.write_text("# Top\n[a](#top) [b](b.md#in-check-too) [c](b.md#same-1) `[d](in-code)`\n"
                        "[e](https://example.org/#e) [over\ntwo lines](gone.md) [f](#bottom)\n"
                        '[`g`](b.md#code) ![h](gone.png) <img src="gone.svg">\n[i]: b.md#same-2\n')
        self.assertEqual(broken_links(page), ["gone.md", "#bottom", "b.md#code", "gone.png",
                                              "gone.svg", "b.md#same-2"])


if __name__ == "__main__":
    harness.main()
