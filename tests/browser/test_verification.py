"""An outcome's criteria on its page, from the plan to a second round."""

from playwright.sync_api import expect


def test_an_unmet_outcome_shows_its_evidence_and_can_be_continued(project, page):
    rules = (project.dir / ".planr/config.toml").read_text()
    project.commit({".planr/config.toml": f"max_rounds = 1\n{rules}"})
    plan = project.planr("outcome", "new", "More languages, and --list")["plan"]["id"]
    project.sign_in(page, "--run")
    page.goto(f"{project.url.rstrip('/')}/plans/{plan}")
    expect(page.locator("#acceptance li")).to_have_count(3)
    page.get_by_role("button", name="Open these and assign agents").click()

    expect(page.locator("#result")).to_contain_text("max_rounds is 1")
    expect(page.locator("#criterion-1")).to_contain_text("failed at the start")
    expect(page.locator("#evidence-3 pre")).to_be_visible()
    expect(page.locator("#evidence-3")).to_contain_text("it exited with 1")

    page.locator("#continue summary").click()
    page.get_by_role("button", name="Carry on").click()
    expect(page.locator("#result")).to_contain_text("All 3 criteria are met.")
    expect(page.locator("#result")).to_contain_text("Round 2")
