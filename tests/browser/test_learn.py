import re

from playwright.sync_api import expect

from fairviz.sweeps.store import Store
from fairviz.views.glossary import TERMS
from fairviz.views.lessons import LESSONS, lesson_data


def unmarked(text):
    return re.sub(r"\[(.*?)\]\(.*?\)", r"\1", text)


def test_a_lesson_by_keyboard_alone(page):
    lesson = lesson_data("errors", Store())
    (experiment,) = lesson["experiments"]
    page.goto("/learn?lesson=errors")
    slider = page.get_by_role("slider")
    expect(slider).to_be_disabled()
    expect(page.get_by_text(lesson["moral"])).to_be_hidden()

    page.get_by_role("button", name="cut-off", exact=True).press("Enter")
    expect(page.get_by_text(TERMS["cut-off"].meaning)).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(slider).to_be_focused()
    for _ in range(experiment["goal"]):
        expect(page.get_by_text("What happened")).to_be_hidden()
        page.keyboard.press("ArrowRight")
    expect(page.locator(".fv-after")).to_contain_text("✗ Not quite.")
    expect(page.locator(".fv-after")).to_contain_text(unmarked(experiment["outcome"]))

    page.get_by_role("button", name="Go on").press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".fv-why")).to_have_text(f"✓ Right. {lesson['question']['answers'][0]['why']}")


def test_the_dots_follow_a_drag_before_it_ends_and_the_navigation_leads_back(page):
    frames = lesson_data("errors", Store())["experiments"][0]["panels"][0]["frames"]
    page.goto("/learn?lesson=errors")
    page.get_by_role("button", name="Skip the guess").click()
    box = page.get_by_role("slider").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 3, box["y"] + box["height"] / 2)
    expect(page.locator(".fv-amount").first).to_have_text(frames[3][0]["text"])
    expect(page.locator(".fv-crowd").first.locator("[data-style='1']")).to_have_count(
        sum(frames[3][0]["styles"])
    )
    page.mouse.up()
    page.locator("header").get_by_role("link", name="Learn").click()
    expect(page.locator(".fv-entry")).to_have_count(len(LESSONS))
    expect(page).to_have_url(re.compile("/learn$"))


def test_a_wrong_link_leads_to_the_contents_and_next_through_every_lesson_within_the_width_of_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto("/learn?lesson=![x](/x.png)")
    expect(page.get_by_role("alert")).to_contain_text("There is no lesson “![x](/x.png)”")
    page.locator(".fv-entry").first.click()
    for slug, entry in LESSONS.items():
        expect(page.get_by_role("heading", name=entry.title, level=1)).to_be_in_viewport()
        expect(page).to_have_url(re.compile(f"lesson={slug}$"))
        for experiment in page.locator(".fv-experiment").all():
            experiment.locator(".fv-option").first.click()
            page.keyboard.press("End")
            expect(experiment.get_by_text("What happened")).to_be_visible()
        assert page.locator(".fv-lesson").evaluate("page => page.scrollWidth <= page.clientWidth")
        page.locator(".fv-next").click()
    expect(page.get_by_role("heading", name="Glossary")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name=entry.title, level=1)).to_be_visible()
