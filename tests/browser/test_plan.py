"""Editing a plan, and answering its planner."""

import json
import subprocess

from playwright.sync_api import expect
from test_flows import press
from test_seen import propose, scripted  # noqa: F401 (a fixture)


def test_a_refused_edit_stays_in_its_field_until_it_is_mended(project, page):
    plan = propose(project, ["Old"], "new", "Goal")
    project.sign_in(page)
    page.goto(f"{project.url}/plans/{plan}")
    page.get_by_text("Edit the issues and criteria").click()
    field = page.get_by_role("textbox")
    text = field.input_value().replace("Old", "Reworded") + "## Added\n"
    field.fill(text)
    press(page, "Save the plan")
    expect(page.locator(".toast")).to_contain_text('"Added" needs a point')
    expect(field).to_have_value(text)

    field.fill(text + "### Done when\n- It is there.\n")
    press(page, "Save the plan")
    expect(page.locator(".issues strong")).to_have_text(["Reworded", "Added"])


def test_a_planners_question_is_answered_on_its_page(project, page):
    plan = propose(project, ["Old"], "new", "Goal")
    result = project.dir.parent / "plan.json"
    fresh = result.read_text().replace("Old", "Fresh")
    result.write_text(json.dumps({"needs_you": "Red or blue?"}))
    replan = ["git-planr", "outcome", "replan", plan, "--note", "Other"]
    asked = subprocess.run(replan, cwd=project.dir, env=project.env, check=False)
    assert asked.returncode == 1
    result.write_text(fresh)

    project.sign_in(page)
    page.goto(f"{project.url}/plans/{plan}")
    expect(page.locator("#question")).to_contain_text("Red or blue?")
    page.get_by_label("Your answer").fill("Blue")
    press(page, "Answer and plan")
    expect(page.get_by_label("Fresh")).to_be_checked()
    expect(page.locator("#question")).to_have_count(0)
