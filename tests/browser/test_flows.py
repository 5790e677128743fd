"""What a person does in the pages, from start to end."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def request_changes(page, text):
    page.get_by_text("Request changes").click()
    expect(page.locator(".fold[open] textarea")).to_be_focused()
    page.keyboard.type(text)
    page.keyboard.press("Control+Enter")


def test_from_a_brief_to_landed(project, page):
    project.commit({".planr/config.toml": '[[check]]\nname = "test"\nrun = "./test"\n'})
    project.sign_in(page)
    page.get_by_role("link", name="Plan an outcome").click()
    page.get_by_role("textbox").fill("The greeter should speak Italian and Portuguese.")
    press(page, "Plan it")

    issues = page.locator(".issues > li")
    expect(issues).to_have_count(3)
    expect(issues.nth(2)).to_contain_text("After #1 #2")
    issues.first.get_by_text("What the agent will be told").click()
    expect(issues.first.get_by_text("Add Italian, as French is done.")).to_be_visible()
    page.get_by_label("Greet in Portuguese").press("Enter")
    page.keyboard.press("Space")
    press(page, "Open these and assign agents")

    expect(page.locator("#no-runner")).to_be_visible()
    expect(page.locator(".node")).to_contain_text(["Waiting for an agent", "Blocked"])
    expect(page.locator(".wires path")).to_have_count(1)
    outcome, url = page.url, project.url
    project.serve("--run")
    expect(page.locator(".node").first).to_contain_text("Ready to merge")
    expect(page.locator("#no-runner")).to_have_count(0)

    page.goto(f"{url}/review")
    expect(page.locator("[data-file='languages/it.txt'] .added")).to_contain_text(
        "Ciao"
    )
    expect(page.locator("#findings")).to_contain_text("No required check failed")
    press(page, "Approve and land")
    expect(page.locator("#change")).to_contain_text("Landed on main")
    page.goto(outcome)
    press(page, "Land")
    expect(page.locator("#totals")).to_contain_text("Landed2 of 2")
    expect(page.locator("#events")).to_contain_text("Landed on main")
    assert project.run("./greet", "--lang", "it", "Ada") == "Ciao, Ada!\n"
    assert not (project.dir / "languages/pt.txt").exists()


def test_through_a_review(project, page):
    item = project.create("Greet in German")
    project.sign_in(page)
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("Nothing waits for a review")).to_be_visible()

    def hand_in(greeting, *switches):
        project.planr("pick", worker="agent")
        project.commit({"languages/de.txt": f"{greeting}\n"})
        evidence = ["--summary", f"Says {greeting}", "--files", "languages/de.txt"]
        project.planr("done", *evidence, *switches, worker="agent")

    hand_in("Halo", "--review")
    expect(page.locator("#logs")).to_contain_text("Says Halo")
    page.locator("[data-line='1']").click()
    page.keyboard.type("One l is missing")
    page.get_by_label("Severity").select_option("blocking")
    press(page, "Annotate")
    expect(page.locator(".file .annotated")).to_contain_text("One l is missing")
    request_changes(page, "Spell it Hallo")
    expect(page.locator("#verdict")).to_contain_text("Changes pending")
    expect(page.locator("#logs")).to_contain_text("Spell it Hallo")

    hand_in("Hallo")
    project.planr("approval", "request", item, "--reason", "A new language")
    press(page, "Show the new version")
    expect(page.locator(".added")).to_contain_text("Hallo")
    press(page, "Give approval")
    expect(page.locator("#verdict")).to_contain_text("Approving closes the item")
    press(page, "Approve")
    expect(page.locator("main header .badge")).to_have_text("Closed")
    assert project.planr("item", "show", item)["item"]["status"] == "closed"


def test_a_failed_plan_says_why_and_is_tried_again(project, page):
    agent = project.run("git", "config", "planr.agent").strip()
    refusal = """echo '{"error": "It is too vague."}' >"$PLANR_RESULT" """
    project.run("git", "config", "planr.agent", refusal)
    project.sign_in(page)
    page.goto(f"{project.url}/plans")
    page.get_by_role("textbox").fill("Better")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#failed")).to_contain_text("It is too vague.")
    project.run("git", "config", "planr.agent", agent)
    press(page, "Try again")

    expect(page.get_by_role("checkbox")).to_have_count(3)
    for box in page.get_by_role("checkbox").all():
        box.uncheck()
    press(page, "Only open the issues")
    expect(page.locator(".toast")).to_contain_text("keep one or more")
    page.get_by_role("checkbox").first.check()
    press(page, "Only open the issues")
    expect(page.locator(".node")).to_contain_text(["Nobody is working on it"])
    expect(page.locator(".toast")).to_have_count(0)


def test_a_question_is_answered(project, page):
    asking = """echo '{"needs_you": "Tabs or spaces?"}' >"$PLANR_RESULT" """
    project.run("git", "config", "planr.agent", asking)
    item = project.create("Indent")
    project.planr("assign", item)
    project.run("git", "planr", "run", "--until-idle")
    project.sign_in(page)
    page.goto(f"{project.url}/items/{item}")
    expect(page.locator("#change")).to_contain_text("The maker asks: Tabs or spaces?")
    page.get_by_label("Your answer").fill("Spaces")
    press(page, "Answer")
    expect(page.locator("#change")).to_contain_text("Waiting for an agent")
    said = page.locator("#conversation .lines")
    expect(said).to_have_text(["Tabs or spaces?", "Spaces"])
