import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from filesystem_mcp.clients.merging import merge
from filesystem_mcp.clients.table import CLIENTS
from tests.clients.reading import AWKWARD_FOLDERS, SECTIONS, entry_in

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "configure.html"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(tab):
    """The page, freshly opened from disk. It must raise no error and ask for nothing but itself."""
    tab.goto(PAGE.as_uri())
    yield tab
    assert tab.page_errors() == []
    assert {request.url for request in tab.requests()} == {PAGE.as_uri()}


def shown(page, client="claude-desktop"):
    page.select_option("#client", client)
    return entry_in(page.text_content("#output"), client)


def test_the_pages_table_is_current(tmp_path):
    copy = Path(shutil.copy(PAGE, tmp_path))
    subprocess.run([sys.executable, ROOT / "packaging" / "update_page.py", copy], check=True)
    assert copy.read_text(encoding="utf-8") == PAGE.read_text(encoding="utf-8"), (
        "run packaging/update_page.py"
    )


def test_every_format_agrees_with_setup_and_keeps_names_as_text(page):
    page.fill("#folders", "\n".join(AWKWARD_FOLDERS))
    page.fill("#source", "/src")
    page.check("#readOnly")
    command = ["uvx", "--from", "/src", "filesystem-mcp", *AWKWARD_FOLDERS, "--read-only"]
    for client in SECTIONS:
        assert shown(page, client) == entry_in(merge(CLIENTS[client], "", command), client)
    assert page.locator("img").count() == 0


def test_pasted_windows_paths_are_tidied(page):
    page.fill("#folders", '"C:\\Users\\new\\Mes données"\n\n  \\\\nas\\share  \nD:\\\nD:\\')
    assert shown(page)["args"][3:] == ["C:\\Users\\new\\Mes données", "\\\\nas\\share", "D:\\"]


def test_docker_mounts_each_folder_under_its_own_name(page):
    page.fill("#folders", '/a/docs\n/b/docs/\n/c/x, "y":z')
    page.check("[value=docker]")
    page.fill("#user", "1001:1001")
    page.check("#readOnly")
    entry = shown(page)
    arguments = entry["args"]
    targets = ["/projects/docs", "/projects/docs-2", '/projects/x, "y":z']
    assert list(csv.reader(word for word in arguments if word.startswith("type=bind"))) == [
        ["type=bind", f"src={source}", f"dst={target}", "ro"]
        for source, target in zip(["/a/docs", "/b/docs/", '/c/x, "y":z'], targets, strict=True)
    ]
    assert arguments[-5:] == ["filesystem-mcp", *targets, "--read-only"]
    assert entry["command"] == "docker"
    assert {"-i", "--pull=never", "--user=1001:1001"} < set(arguments)

    page.uncheck("#readOnly")
    page.fill("#folders", "C:\\Users\\me\\Docs\\")
    assert shown(page)["args"][-3:] == [
        "type=bind,src=C:\\Users\\me\\Docs\\,dst=/projects/Docs",
        "filesystem-mcp",
        "/projects/Docs",
    ]


def test_the_source_starts_as_this_checkout_and_takes_other_forms(page):
    page.fill("#folders", "/a")
    assert Path(page.input_value("#source")) == ROOT
    for typed, expected in {
        "https://example.com/a/b": "git+https://example.com/a/b",
        "git@example.com:a/b.git": "git+ssh://git@example.com/a/b.git",
        "https://example.com/a.whl": "https://example.com/a.whl",
        "C:\\$a [old]\\a": "file:///C:/%24a%20%5Bold%5D/a",
    }.items():
        page.fill("#source", typed)
        assert shown(page)["args"][1] == expected


@pytest.mark.parametrize(
    ("field", "text", "message"),
    [
        ("#folders", " \n", "at least one folder"),
        ("#folders", "/a\ndocs", "“docs” is not an absolute path"),
        ("#folders", "C:docs", "not an absolute path"),
        ("#folders", "/a\nC:\\b", "two systems"),
        ("#folders", "/a/${HOME}", "VS Code would take “${HOME}”"),
        ("#source", "/C#/copy", "Move your copy"),
        ("#source", "filesystem-mcp", "where to install from"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing_to_copy(page, field, text, message):
    page.select_option("#client", "vscode")
    page.fill("#folders", "/a")
    page.fill(field, text)
    assert message in page.text_content("#problems")
    assert page.text_content("#output") == ""
    assert page.is_disabled("#copy")


def test_the_whole_job_can_be_done_by_keyboard(page):
    page.keyboard.press("Tab")
    page.keyboard.type("/a")
    for key in ["Tab", "Space", "Tab", "V", "Tab", "ArrowRight", "Tab", "Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    page.get_by_text("Copied").wait_for()
    entry = entry_in(page.evaluate("navigator.clipboard.readText()"), "vscode")
    assert (entry["command"], entry["args"][-2:]) == ("docker", ["/projects/a", "--read-only"])
