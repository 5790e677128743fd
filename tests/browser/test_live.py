"""Updates leave the reader alone, and the keyboard reaches everything."""

from playwright.sync_api import expect


def test_an_update_keeps_focus_scroll_and_half_typed_text(project, page):
    item = project.create("Long", "--description", "A paragraph.\n\n" * 60)
    project.sign_in(page)
    page.goto(f"{project.url}/items/{item}")
    page.get_by_text("Cancel item").click()
    note = page.get_by_placeholder("Leave a note")
    note.click()
    page.keyboard.type("half typed")
    for _ in "typed":
        page.keyboard.press("ArrowLeft")
    top = note.bounding_box()["y"]

    # Both put something above the field.
    project.planr("approval", "request", item)
    project.planr("log", "add", "--item", item, "--summary", "From the CLI")
    expect(page.locator("#logs")).to_contain_text("From the CLI")
    assert abs(note.bounding_box()["y"] - top) < 2
    expect(page.locator("#cancel-item")).to_have_attribute("open", "")
    page.keyboard.type("way ")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#notes .entry")).to_contain_text("half way typed")
    expect(note).to_have_value("")


def test_the_keyboard_finds_and_opens_an_item(project, page):
    for title in ["Paint the fence", "Mend the roof", "Paint the roof"]:
        project.create(title)
    project.sign_in(page)
    page.keyboard.press("/")
    page.keyboard.type("roof")
    expect(page.locator("#list li")).to_have_count(2)
    expect(page.get_by_role("searchbox")).to_have_value("roof")
    for key in ["Escape", "j", "j", "k"]:
        page.keyboard.press(key)
    title = page.locator("#list a.row").first.inner_text()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def test_a_page_says_when_its_server_is_gone_and_catches_up_after(project, page):
    project.sign_in(page)
    project.stop()
    expect(page.locator(".toast")).to_contain_text("out of reach")
    project.create("Made meanwhile")
    project.serve(port=project.url.rsplit(":")[-1])
    expect(page.locator("#list")).to_contain_text("Made meanwhile")
    expect(page.locator(".toast")).to_have_count(0)
    project.planr("token", "revoke", "browser")
    expect(page.locator(".toast")).to_contain_text("signed out")
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_another_origin_cannot_use_the_sign_in(project, page):
    project.sign_in(page)
    target = project.url
    # Another port of the same host is the nearest origin.
    form = f'<form method="post" action="{target}/do/item.create"><button name="title" value="Forged">Go</button></form>'
    project.serve()
    page.route(
        f"{project.url}/other",
        lambda route: route.fulfill(content_type="text/html", body=form),
    )
    page.goto(f"{project.url}/other")
    page.get_by_role("button").click()
    expect(page.get_by_text("no requests from other origins")).to_be_visible()
    assert project.planr("item", "list")["total"] == 0


def test_another_server_on_the_host_is_sent_nothing_and_signing_out_ends_the_link(
    project, page
):
    link = project.serve()
    page.goto(link)
    expect(page.locator("#page")).to_be_visible()
    url = project.url
    project.serve()
    sent = page.goto(project.url).request.all_headers()
    assert not {"cookie", "authorization"} & sent.keys()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    page.goto(url)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert project.planr("token", "list")["tokens"] == []


def test_going_back_finds_the_place_in_the_page(project, page):
    item = project.create("Long", "--description", "A paragraph.\n\n" * 90)
    project.sign_in(page)
    page.goto(f"{project.url}/items/{item}#history")
    expect(page.locator("#history")).to_be_in_viewport()
    page.evaluate("() => scrollTo(0, 700)")
    while page.evaluate("() => history.state?.top") != 700:
        page.wait_for_timeout(20)
    page.goto(f"{project.url}/plans")
    page.go_back()
    expect(page.locator("#page")).to_be_visible()
    assert page.evaluate("() => scrollY") == 700
