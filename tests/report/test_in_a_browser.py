"""The report in headless Chromium."""

import json
import math
import os
import re
import shutil
from contextlib import contextmanager

import pypdfium2
import pytest
from playwright.sync_api import Error, expect, sync_playwright
from scripted_model import ScriptedModel

from apab.agent.orchestrator import run_to_completion
from apab.formats.project_file import Project
from apab.pipeline import conclude
from apab.runs.bundle import Run

HOSTILE = """</script><img src=x onerror="document.title='run'">"""
MARKDOWN = "![a](a.png) [b](b.html) &#xE000; \ue0009\ue001"
# Its beam is 0.1° wide, a small part of a cell of the mesh.
ARRAY = {"nx": 1024, "ny": 2, "freq_hz": 28e9, "steer_theta_deg": 23.4}


@pytest.fixture(scope="module")
def browser():
    installed = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=next(filter(None, installed), None)
            )
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The report of a conversation in which the user and the model both write markup."""
    path = tmp_path_factory.mktemp("project") / "apab.yaml"
    path.write_text(
        json.dumps({"project": {"name": HOSTILE}, "requirements": ["grating_lobes == 0"]})
    )

    def answer(result):
        gain = f"{result['directivity_dbi']:.2f} dBi"
        return f"{HOSTILE} {MARKDOWN}\n\n|Figure|Value|\n|-|-:|\n|Directivity|**{gain}**|"

    model = ScriptedModel((HOSTILE, {HOSTILE: HOSTILE}), ("pattern_compute", ARRAY), answer)
    with Run(Project.load(path), "agent") as run:
        outcomes = run_to_completion(HOSTILE, model, run).outcomes
        return conclude(run, outcomes).report, outcomes[-1]


@contextmanager
def opened(browser, path, **options):
    """Fails on any console message, error or request."""
    page, complaints = browser.new_page(**{"viewport": {"width": 700, "height": 600}} | options), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert complaints == []


def picture(page):
    """A digest of the canvas, once any pending frame has been drawn."""
    return page.evaluate(
        """async () => {
            await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
            const canvas = document.querySelector("canvas");
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            return new Int32Array(data.buffer).reduce((sum, pixel) => (31 * sum + pixel) | 0);
        }"""
    )


def reading(page):
    text = page.locator("output").inner_text().replace("−", "-")
    return [float(number) for number in re.findall(r"-?\d+\.\d+", text)]


def test_the_page_is_inert_and_its_pattern_turns_zooms_and_reads_true(browser, made):
    path, result = made
    with opened(browser, path) as page:
        expect(page.locator("output")).to_contain_text("Main beam")
        assert page.title().startswith(HOSTILE)
        assert (
            page.locator("h1").inner_text()
            == page.locator(".request .typed").inner_text()
            == HOSTILE
        )
        assert f"{HOSTILE} ![a](a.png) [b](b.html)" in page.locator(".answer").inner_text()
        assert page.locator("img:not([src^='data:']), a:not([href^='#'])").count() == 0

        page.locator(".answer td strong a").click()
        expect(page.locator("tr:target")).to_be_visible()
        assert "directivity_dbi" in page.locator("tr:target").inner_text()

        assert reading(page) == [round(result["peak_realized_gain_dbi"], 2), 23.4, 0]
        canvas = page.locator("canvas")
        canvas.focus()
        seen = [picture(page)]
        for key in ("ArrowLeft", "+", "0"):
            page.keyboard.press(key)
            seen.append(picture(page))
        assert (len(set(seen)), seen[-1]) == (3, seen[0])

        # Across the cone of the beam, two cosine elements half a wavelength apart set the gain.
        for _ in range(8):
            page.keyboard.press("Shift+ArrowUp")
        gain_dbi, theta_deg, phi_deg = reading(page)
        theta, phi = math.radians(theta_deg), math.radians(phi_deg)
        fall = math.cos(math.pi / 2 * math.sin(theta) * math.sin(phi)) ** 2 * math.cos(theta)
        expected = result["peak_realized_gain_dbi"] + 10 * math.log10(fall / math.cos(0.4084))
        assert gain_dbi == pytest.approx(expected, abs=0.15)
        assert gain_dbi < result["peak_realized_gain_dbi"] - 1

        box = canvas.bounding_box()
        page.mouse.move(box["x"] + 20, box["y"] + 200)
        assert picture(page) == seen[0]
        page.mouse.down()
        page.mouse.move(box["x"] + 120, box["y"] + 230)
        page.mouse.up()
        assert picture(page) not in seen

        pages = pypdfium2.PdfDocument(page.pdf(format="A4"))
        texts = [sheet.get_textpage().get_text_range() for sheet in pages]
        images = [each for sheet in pages for each in sheet.get_objects() if each.type == 3]
        assert "The requirement is met" in texts[0]
        assert "Provenance" in texts[-1]
        assert "Drag" not in "".join(texts)
        assert len(images) == 3


def test_without_scripts_the_pattern_is_a_still_and_a_phone_need_not_scroll_sideways(browser, made):
    phone = {"width": 360, "height": 700}
    with opened(browser, made[0], java_script_enabled=False, viewport=phone) as page:
        assert page.locator("[data-globe] img").is_visible()
        assert not page.locator("canvas").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == phone["width"]


def test_the_policy_stops_a_script_that_found_its_way_in(browser, made, tmp_path):
    text = made[0].read_text("utf-8").replace("<main>", "<main><script>document.title=1</script>")
    (path := tmp_path / "altered.html").write_text(text, "utf-8")
    page = browser.new_page()
    page.goto(path.as_uri())
    assert page.title().startswith(HOSTILE)
    page.close()
