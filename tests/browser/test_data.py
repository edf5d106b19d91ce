from playwright.sync_api import expect

from tests.data.files import loans

IMAGE, MARKUP = "![x](http://localhost/x)", "<b>x</b></script>"


def test_names_stay_text_and_the_saved_task_reaches_train(page):
    table = loans().rename(columns={"paid out": IMAGE, "height": MARKUP})
    table["gender"] = table["gender"].replace({"Male": IMAGE})
    page.goto("/data")
    file = {"name": "loans.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("input[type=file]").set_input_files(file)
    proxies = page.get_by_role("table", name="Which columns give gender away?")
    expect(proxies.get_by_role("rowheader").first).to_have_text(MARKUP)
    expect(page.get_by_text("predicts the label suspiciously well")).to_contain_text(IMAGE)

    page.get_by_role("button", name="Leave out", exact=True).click()
    expect(page.get_by_text("is left out, by choice")).to_contain_text(IMAGE)
    page.get_by_role("button", name="Save for later").click()
    page.get_by_role("button", name="Save and choose a method").click()
    expect(page.get_by_text("Your table. It predicts approved from 5 columns")).to_be_visible()
    expect(page.get_by_role("rowheader", name=IMAGE)).to_be_visible()
