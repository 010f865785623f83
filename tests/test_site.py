"""The built book, read in Chromium from a server on this machine."""

import io
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pandas as pd
from playwright.sync_api import expect, sync_playwright

from book._ext.build import build_book
from covidlib.papers import load_paper, paper_names
from covidlib.report.style import DPI, SMALLEST_TEXT
from covidlib.report.verdicts import reported

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
RAW = re.compile(r"\\(frac|sum|operatorname|begin|\(|\[)|\$\S[^$\n]*\$|\{\w+\}`|\bnan\b|<NA>")
STORED_FAULT = re.compile(r"Traceback \(most|\w+Warning:|\d+%\|")
PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll('pre, code, mjx-container, script, style').forEach(e => e.remove());
    return copy.textContent;
}"""
BAD_IMAGES = """images => images.filter(i => !i.naturalWidth || !i.alt || /png$/.test(i.alt))
    .map(i => i.src.slice(0, 80))"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def test_a_visitor_finds_nothing_broken(tmp_path):
    """One test, since the build is slow and parallel workers would each repeat a fixture."""
    site = build_book(out=tmp_path).parent
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    home, faults = f"http://127.0.0.1:{server.server_port}", []

    def keep_local(route):
        if route.request.url.startswith(home):
            return route.continue_()
        faults.append(f"remote request: {route.request.url}")
        return route.abort()

    with server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.route("**/*", keep_local)
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        page.on("console", lambda m: m.type == "error" and faults.append(f"{page.url}: {m.text}"))
        check_first_screen(page, home)
        check_search(page, home)
        check_download(page, home)
        page.set_viewport_size({"width": 390, "height": 664})
        check_first_screen(page, home)
        check_scoreboard(page, home)
        check_a_chapter_on_a_phone(page, home)
        check_scoreboard_without_scripts(browser, home)
        page.set_viewport_size({"width": 375, "height": 700})
        for path in sorted((site / "book").rglob("*.html")):
            page.goto(f"{home}/{path.relative_to(site).as_posix()}")
            faults += [f"{path.name}: {fault}" for fault in faults_of(page, site, home)]
        browser.close()
        server.shutdown()
    assert not faults


def faults_of(page, site, home):
    page.evaluate("window.MathJax?.startup?.promise")
    article = page.locator("article.bd-article")
    yield from (f"raw: {found[0]}" for found in RAW.finditer(article.evaluate(PROSE)))
    yield from STORED_FAULT.findall(article.text_content())
    yield from article.locator("img").evaluate_all(BAD_IMAGES)
    yield from page.locator("[data-mjx-error], .stderr, .traceback").all_text_contents()
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        yield "wider than a phone"
    for link in set(page.locator("a[href]").evaluate_all("links => links.map(a => a.href)")):
        if link.startswith(home):
            address = urlsplit(link)
            target, anchor = site / unquote(address.path[1:]), unquote(address.fragment)
            if not target.is_file() or (anchor and f'id="{anchor}"' not in target.read_text()):
                yield f"broken link: {link}"


def check_first_screen(page, home):
    page.goto(home)
    verdicts = page.locator(".verdicts tbody tr")
    expect(verdicts).to_have_count(len(paper_names()))
    for part in (*verdicts.all(), page.locator(".verdicts > p")):  # the last explains † and ‡
        expect(part).to_be_in_viewport(ratio=1)


def check_search(page, home):
    for query, found_in, marked in [
        ("pheromones", "narin2021", "pheromone"),
        ("95.84", "scoreboard", "95.84"),  # inside a folded table
        ("Özyurt", "limits", "Ozyurt"),
        ("ozcan", "ozcan2021", "Ozcan"),
        ("989", "ozyurt2021", "989"),
    ]:
        page.goto(f"{home}/search.html?q={query}")
        page.locator(f"#search-results a[href*='{found_in}']").first.click()
        page.wait_for_url(f"**/{found_in}.html?find=*")
        match = page.locator("article mark").first
        expect(match).to_be_in_viewport()
        assert match.text_content() == marked


def check_scoreboard(page, home):
    page.goto(f"{home}/book/scoreboard.html")
    for name, value in {"paper": "Ozcan 2021", "table": "Table 4", "metric": "accuracy"}.items():
        page.select_option(f"select[name={name}]", value)
    rows = page.locator(".every-number tbody tr:visible")
    printed = reported("ozcan2021").query("table == 'Table 4' and metric == 'accuracy'")["printed"]
    assert list(map(float, rows.locator("td:nth-child(2)").all_inner_texts())) == list(
        map(float, printed)
    )
    page.select_option("select[name=verdict]", "not rerun")
    assert rows.count() == 0
    page.goto(f"{home}/book/scoreboard.html#narin2021-table-7")
    last = page.locator("#narin2021-table-7 tbody tr").last
    expect(last).to_be_visible()
    last.scroll_into_view_if_needed()
    for cell in [*last.locator("td").all(), *page.locator("#narin2021-table-7 th").all()]:
        expect(cell).to_be_in_viewport(ratio=0.9)


def check_scoreboard_without_scripts(browser, home):
    page = browser.new_page(java_script_enabled=False)
    page.goto(f"{home}/book/scoreboard.html")
    expect(page.locator("form.filters")).to_be_hidden()
    page.locator("#ozyurt2021-table-1 summary").click(position={"x": 5, "y": 10})
    assert "95.84" in page.locator("#ozyurt2021-table-1").inner_text()
    page.close()


def check_a_chapter_on_a_phone(page, home):
    page.goto(f"{home}/book/chapters/ozyurt2021.html")
    for figure in page.locator("article img").all():
        figure.click()
        large = page.locator("dialog.figure-viewer img")
        scale = large.evaluate("async i => (await i.decode(), i.clientWidth / i.naturalWidth)")
        assert scale * SMALLEST_TEXT * DPI / 72 >= 11  # pixels
        page.get_by_role("button", name="Close").click()
    page.locator("button.secondary-toggle").click()
    page.locator("dialog[open]").get_by_text("Other readings").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#other-readings h2")).to_be_in_viewport()
    assert page.locator("article a[href$='glossary.html#term-leak-free']").count() == 1
    link = page.get_by_role("link", name="the notebook").evaluate("a => a.href")
    assert page.request.get(link).body() == load_paper("ozyurt2021").notebook.read_bytes()


def check_download(page, home):
    page.goto(f"{home}/book/scoreboard.html")
    link = page.get_by_text("as CSV").evaluate("a => a.href")
    table = pd.read_csv(io.StringIO(page.request.get(link).text()))
    assert len(table) == sum((reported(name)["unit"] != "text").sum() for name in paper_names())
    misses = table[table["verdict"].str.startswith("we got")]
    assert not misses["reported"].between(misses["low"], misses["high"]).any()
    assert (misses["reported"] > misses["value"]).equals(misses["verdict"] == "we got less")
