"""Every page of the built book, as a reader meets it."""

import gzip
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from bs4 import BeautifulSoup

PAGES = re.findall(r"(?:root|file): (\S+)", (Path(__file__).parents[1] / "_toc.yml").read_text("utf-8"))
PHONE = {"width": 390, "height": 844}


def visit(page, url):
    page.goto(url)
    page.evaluate("window.MathJax?.startup.promise")
    page.evaluate("document.fonts.ready")


def unfold(page):
    page.evaluate("""() => {
        document.querySelectorAll("article details").forEach(fold => fold.open = true);
        document.querySelectorAll(".toggle-hidden > .admonition-title").forEach(title => title.click());
    }""")
    page.add_style_tag(content="* { animation: none !important; transition: none !important; }")


def serious_violations(page, **options):
    from axe_playwright_python.sync_playwright import Axe

    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    scope = {"include": ["article"], "exclude": ["mjx-container > *"]}  # MathJax's glyphs are not ours
    options |= {"resultTypes": ["violations"], "preload": False}
    found = Axe().run(page, scope, options).response["violations"]
    serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
    return [(rule["id"], node["html"][:200]) for rule in serious for node in rule["nodes"]]


@pytest.mark.parametrize("name", PAGES)
def test_page_is_whole_light_and_accessible_and_fits_a_phone(page, book, name):
    loaded = set()
    page.on("request", lambda request: request.url.startswith("file:") and loaded.add(request.url))
    page.set_viewport_size(PHONE)
    visit(page, (book / f"{name}.html").as_uri())
    unfold(page)

    assert page.locator("mjx-merror, article .math:not(:has(mjx-container))").all_text_contents() == []
    prose = page.locator("article p:not(:has(code, .math))").all_text_contents()
    assert [text for text in prose if re.search(r"\$\$|:::|\{(glue|ref|eq|cite)\b|\\[a-z]+\{", text)] == []
    assert page.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.src)") == []
    files = [Path(url2pathname(urlsplit(url).path)) for url in loaded]
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) <= 1.5e6
    assert serious_violations(page, rules={"color-contrast": {"enabled": False}}) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


# Contrast is slow to check and set by the stylesheets. These pages hold every kind of block between them.
@pytest.mark.parametrize("name", ["chapters/errata", "chapters/tables", "chapters/estimator"])
def test_text_stands_out_in_light_and_dark(page, book, name):
    visit(page, (book / f"{name}.html").as_uri())
    unfold(page)
    page.evaluate("document.querySelectorAll('tbody tr:nth-child(n+7)').forEach(row => row.remove())")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        page.locator(f"html[data-theme={scheme}]").wait_for()
        assert serious_violations(page, runOnly=["color-contrast"]) == []


@pytest.fixture(scope="module")
def soups(book):
    return {path: BeautifulSoup(path.read_text("utf-8"), "html.parser") for path in book.rglob("*.html")}


def test_links_inside_the_book_are_relative_and_lead_somewhere(soups):
    ids = {path: {"", *(tag["id"] for tag in soup.find_all(id=True))} for path, soup in soups.items()}
    broken = []
    for path, soup in soups.items():
        for tag in soup.find_all(href=True):
            if (url := urlsplit(tag["href"])).scheme:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            is_found = target.is_file() and unquote(url.fragment) in ids.get(target, {""})
            if url.path.startswith("/") or not is_found:
                broken.append((path.name, tag["href"]))
    assert broken == []


def test_every_figure_is_described_and_can_be_downloaded(soups):
    outputs = [
        (path, output) for path, soup in soups.items() for output in soup.select(".cell_output:has(img)")
    ]
    assert outputs
    for path, output in outputs:
        images, links = output.select("img"), output.select("a[download$='.svg']")
        assert len(links) == len(images), path
        assert all(" " in image["alt"] for image in images), f"a figure in {path.name} has no alt text"
        assert all(b"<svg" in (path.parent / link["href"]).read_bytes() for link in links)
        assert all(figure.select(".caption-number") for figure in output.select("figure"))


def test_site_is_small(book):
    assert sum(path.stat().st_size for path in book.rglob("*") if path.is_file()) <= 20e6


def test_phone_menu_opens_and_leads_to_a_chapter(page, book):
    page.set_viewport_size(PHONE)
    visit(page, (book / "chapters/notation.html").as_uri())
    page.locator(".bd-header-article .primary-toggle").click()
    page.locator(".bd-sidebar-primary a[href='teaching.html']").click()
    page.wait_for_url("**/teaching.html")


def test_solution_stays_folded_until_asked_for_by_keyboard(page, book):
    visit(page, (book / "chapters/estimator.html").as_uri())
    solution = page.locator("div.solution").first
    assert solution.inner_text().strip() == "Solution"
    solution.get_by_role("button").first.press("Enter")
    assert len(solution.inner_text()) > 50


@pytest.fixture
def sub_path(book, tmp_path, monkeypatch):
    """The book's address on a server that holds it below its root, as GitHub Pages does."""
    (tmp_path / "course").symlink_to(book)
    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 128)  # a page asks for many files at once
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/course"
        server.shutdown()


@pytest.mark.parametrize("is_served", [False, True], ids=["from disk", "under a sub-path"])
def test_search_from_the_front_page_finds_a_chapter(sub_path, page, book, is_served):
    # The server is named first so that it outlives the page, which may still be fetching its icon.
    root = sub_path if is_served else book.as_uri()
    page.goto(f"{root}/index.html", wait_until="commit")
    page.wait_for_url(f"{root}/chapters/index.html")
    page.locator(".search-button-field").click()
    page.keyboard.type("Longley\n")
    page.locator("#search-results a[href*='chapters/model.html']").first.click()
    page.locator("article mjx-container").first.wait_for()
    assert page.url.startswith(f"{root}/chapters/model.html")
