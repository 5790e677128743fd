"""An outcome with all 13 states at once, and every page at a phone's width."""

import re
from pathlib import Path

from playwright.sync_api import expect

AGENT = Path(__file__).with_name("every-state.sh")
STATES = {
    "catalog": "Landed",
    "locale": "Catching up",
    "Swedish": "In the merge queue",
    "Klingon": "Closed",
    "German": "Agent working",
    "Spanish": "Checking",
    "Dutch": "In review",
    "Polish": "Revising",
    "Italian": "Ready to merge",
    "Arabic": "Needs you",
    "Welsh": "Waiting for an agent",
    "Document": "Blocked",
    "Announce": "Open",
}


def reach_every_state(project, page):
    """Tells the outcome's id."""
    rules = f'max_agents = 12\n[[check]]\nname = "test"\nrun = "\'{AGENT}\' check"\n'
    project.commit({".planr/config.toml": rules})
    project.run("git", "config", "planr.agent", f"'{AGENT}'")
    plan = project.planr("outcome", "new", "Greet in many languages")["plan"]["id"]
    project.planr("outcome", "apply", plan, "--assign")
    project.planr("pick", "greet-in-klingon")
    project.create("Announce the languages", "--plan", plan)
    project.sign_in(page, "--run")
    page.goto(f"{project.url}/plans/{plan}")

    def wait(word, state):
        node = page.locator(".node", has=page.locator("strong", has_text=word))
        expect(node.locator(".toned")).to_have_text(state)

    for word in ["catalog", "locale", "Swedish"]:
        wait(word, "Ready to merge")
    project.planr("land", "keep-the")
    wait("catalog", "Landed")
    wait("locale", "Catching up")
    (project.dir.parent / "hold-the-queue").touch()
    project.planr("land", "greet-in-swedish", "--no-wait")
    project.planr("message", "ask", "greet-in-german", "Formal or informal?")
    for word in STATES.keys() - {"Klingon", "Welsh"}:
        wait(word, STATES[word])
    # Last, since the rate limit that Welsh meets holds back every new agent.
    project.planr("close", "greet-in-klingon", "--summary", "Nobody speaks it")
    expect(page.locator(".node", has_text="Welsh")).to_contain_text("rate limit")
    for word, state in STATES.items():
        wait(word, state)
    return plan


def test_every_state_has_its_own_look_and_every_page_fits_a_phone(project, page):
    plan = reach_every_state(project, page)
    colors = "marks => marks.map(mark => getComputedStyle(mark).color)"
    for scheme in ["light", "dark"]:
        page.emulate_media(color_scheme=scheme)
        assert len(set(page.locator(".node .toned").evaluate_all(colors))) == 13
    expect(page.locator("#totals")).to_contain_text("Agents at work6Needs you2")
    expect(page.locator("#exchanges")).to_contain_text("Waiting to be read")

    page.locator(".node", has_text="German").click()
    log = page.locator(".terminal")
    last = int(re.findall(r"part (\d+)", log.inner_text())[-1])
    expect(log).to_contain_text(f"part {last + 2}")

    project.create("w" * 300, "--description", f"```\n{'wide ' * 99}\n```")
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ["/", "/plans", f"/plans/{plan}", "/items/www", "/review", "/nowhere"]:
        page.goto(project.url + path)
        expect(page.locator("main")).to_be_visible()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, path
