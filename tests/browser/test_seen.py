"""A decision is about what the reader saw, whatever happens meanwhile."""

import json

import pytest
from playwright.sync_api import expect
from test_flows import press

AGENT = """case $PLANR_ROLE in
planner) cp ~/plan.json "$PLANR_RESULT" ;;
maker) sh ~/make.sh ;;
reviewer) echo '{"verdict": "complete"}' >"$PLANR_RESULT" ;;
esac"""


@pytest.fixture(autouse=True)
def scripted(project):
    (project.dir.parent / "agent.sh").write_text(AGENT)
    project.run("git", "config", "planr.agent", f"sh {project.dir.parent}/agent.sh")
    project.commit({".planr/config.toml": "auto_merge = false\n"})


def propose(project, titles, *words):
    issues = [{"title": it, "body": "Do it.", "done": "It is done."} for it in titles]
    (project.dir.parent / "plan.json").write_text(json.dumps({"issues": issues}))
    return project.planr("outcome", *words)["plan"]["id"]


def run(project, script):
    (project.dir.parent / "make.sh").write_text(script)
    project.planr("run", "--until-idle")


def ready(project, titles, script='echo seen >"$PLANR_ITEM.txt"'):
    """Tells the path of an outcome whose changes are all ready."""
    plan = propose(project, titles, "new", "Goal")
    project.planr("outcome", "apply", plan, "--assign")
    run(project, script)
    return f"/plans/{plan}"


def add_a_file(project):
    project.planr("revise", "first", "--message", "More")
    run(project, "echo unseen >unseen.txt")


def states(project):
    progress = project.planr("outcome", "show", "goal")["plan"]["progress"]
    return [change["state"] for change in progress]


def is_refused_until_the_new_version_is_shown(page, button):
    expect(page.get_by_text("This work has changed.")).to_be_visible()
    expect(page.locator("[data-file='unseen.txt']")).to_have_count(0)
    press(page, button)
    expect(page.locator(".toast")).to_contain_text("Changed since: unseen.txt (+1 -0)")
    press(page, "Show the new version")
    expect(page.get_by_text("This work has changed.")).to_be_hidden()
    with page.expect_response("**/do/*") as answer:
        press(page, button)
    assert answer.value.ok


@pytest.mark.parametrize(
    ("path", "button"),
    [
        ("/review", "Approve and land"),
        ("/plans/goal", "Land"),
        ("/review", "Give approval"),
        ("/items/first", "Give approval"),
    ],
)
def test_a_change_that_moves_on_is_not_swapped_in(project, page, path, button):
    ready(project, ["First"])
    if button == "Give approval":
        project.planr("approval", "request", "first")
    project.sign_in(page)
    page.goto(project.url + path)
    seen = page.locator("[name=commit]")
    commit = seen.get_attribute("value")
    # As in a hidden tab, the review page misses the states in between, which have no button.
    if path == "/review":
        page.route("**/review*", lambda route: route.abort())
        project.create("News")
        expect(page.locator(".offline")).to_be_visible()
    add_a_file(project)
    page.unroute("**/review*")
    project.create("More news")
    expect(page.locator("[data-outdated]")).to_have_count(1)
    expect(seen).to_have_value(commit)
    is_refused_until_the_new_version_is_shown(page, button)


def test_the_state_stays_current_beside_a_kept_diff(project, page):
    ready(project, ["First"])
    project.planr("revise", "first", "--message", "More")
    project.sign_in(page)
    page.goto(f"{project.url}/review?item=first")
    expect(page.locator("#change .badge")).to_have_text("Waiting for an agent")
    run(project, "echo unseen >unseen.txt")
    expect(page.get_by_text("This work has changed.")).to_be_visible()
    expect(page.locator("#change .badge")).to_have_text("Ready to merge")
    expect(page.locator("#no-runner, [data-file='unseen.txt']")).to_have_count(0)
    expect(page.get_by_role("button", name="Approve and land")).to_have_count(0)
    press(page, "Show the new version")
    expect(page.get_by_role("button", name="Approve and land")).to_be_visible()


def test_work_that_is_handed_in_again_is_not_swapped_in(project, page):
    item = project.create("Work")

    def hand_in(name):
        project.commit({name: "text\n"})
        evidence = ["--summary", "Made", "--files", name, "--review"]
        project.planr("done", item, *evidence, worker="agent")

    project.planr("pick", worker="agent")
    hand_in("seen.txt")
    project.sign_in(page)
    page.goto(f"{project.url}/review")
    expect(page.locator("[data-file='seen.txt']")).to_be_visible()
    hand_in("unseen.txt")
    is_refused_until_the_new_version_is_shown(page, "Approve")
    expect(page.locator("main header .badge")).to_have_text("Closed")


def test_a_second_click_lands_no_second_change(project, page):
    path = ready(project, ["First", "Second", "Third"])
    page.clock.install()
    page.set_viewport_size({"width": 1280, "height": 1600})
    project.sign_in(page, "--run")
    page.goto(project.url + path)
    buttons = page.get_by_role("button", name="Land", exact=True)
    expect(buttons).to_have_count(3)
    posts = []
    page.on("request", lambda it: it.method == "POST" and posts.append(it))
    first = buttons.first.bounding_box()
    # Timers stand still, so the second click is as prompt on any machine.
    page.clock.pause_at(page.evaluate("() => Date.now()") / 1000 + 60)
    buttons.first.click()
    while buttons.count() == 3:
        page.clock.run_for(50)
    assert abs(buttons.first.bounding_box()["y"] - first["y"]) < first["height"] / 2

    for count in [2, 1]:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
    page.clock.resume()
    expect(buttons.first).to_be_enabled()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("#totals")).to_contain_text("Landed1 of 3")
    assert (len(posts), states(project)) == (1, ["landed", "ready", "ready"])
    buttons.first.click()
    expect(page.locator("#totals")).to_contain_text("Landed2 of 3")


def test_ticks_never_pass_to_another_proposal(project, page):
    plan = propose(project, ["Kept", "Dropped"], "new", "Goal")
    project.sign_in(page)
    page.goto(f"{project.url}/plans/{plan}")
    page.get_by_label("Dropped").uncheck()
    propose(project, ["Unseen", "Kept"], "replan", plan, "--note", "Other")
    expect(page.get_by_text("has been replanned")).to_be_visible()
    expect(page.get_by_label("Dropped")).not_to_be_checked()
    press(page, "Only open the issues")
    expect(page.locator(".toast")).to_contain_text('#1 "Unseen" is new')
    assert project.planr("item", "list")["total"] == 0

    press(page, "Show the new version")
    page.get_by_label("Unseen").uncheck()
    press(page, "Only open the issues")
    expect(page.locator(".node strong")).to_have_text(["Kept"])


def test_whoever_replans_is_shown_the_new_plan(project, page):
    plan = propose(project, ["Old"], "new", "Goal")
    project.sign_in(page)
    page.goto(f"{project.url}/plans/{plan}")
    (project.dir.parent / "plan.json").write_text(
        (project.dir.parent / "plan.json").read_text().replace("Old", "Fresh")
    )
    page.get_by_text("Replan", exact=True).click()
    page.get_by_role("textbox").fill("Other")
    press(page, "Plan it again")
    expect(page.get_by_label("Fresh")).to_be_checked()


def test_a_huge_file_opens_beside_the_files_after_it(project, page):
    lines = "seq -f 'a dependency with a long name and its checksum, number %g' 12500"
    ready(project, ["First"], f"{lines} >a.lock; echo later >z.txt")
    project.sign_in(page)
    page.goto(f"{project.url}/review")
    expect(page.locator("[data-file='z.txt'] .added")).to_contain_text("later")
    expect(page.locator("[data-left-out='a.lock']")).to_contain_text("+12500")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open this file").click()
    expect(opened.value.locator("[data-line='12500']")).to_be_visible()


def test_a_stack_lands_with_one_button(project, page):
    outcome = propose(project, ["First", "Second"], "new", "Goal")
    issues = project.planr("outcome", "apply", outcome, "--assign")["plan"]["issues"]
    project.planr("link", "add", *(it["number"] for it in issues))
    run(project, 'echo made >"$PLANR_ITEM"')
    project.sign_in(page, "--run")
    page.goto(f"{project.url}/plans/{outcome}")
    expect(page.locator("#needs")).to_contain_text("It is built on #1")
    expect(page.get_by_role("button", name="Land", exact=True)).to_have_count(1)
    press(page, "Land all 2")
    expect(page.locator("#totals")).to_contain_text("Landed2 of 2")
