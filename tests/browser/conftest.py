"""A real repository, a real server and real Chromium. GIT_PLANR names the program to test."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "greeter"
PATIENCE_MS = 90_000


class Project:
    """The greeter example, with its scripted agent in place of a model."""

    def __init__(self, folder):
        self.dir = folder / "greeter"
        self.servers = []
        self.url = ""
        self.env = {
            "PATH": f"{Path(os.environ['GIT_PLANR']).parent}:{os.environ['PATH']}",
            "HOME": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GREETER_PAUSE": "0",
            "PLANR_WORKER_ID": "you",
        }
        shutil.copytree(EXAMPLE / "project", self.dir)
        self.run("git", "init", "--initial-branch=main")
        self.run("git", "config", "user.name", "You")
        self.run("git", "config", "user.email", "you@example.com")
        self.run("git", "config", "planr.agent", f"'{EXAMPLE}/scripted-agent.sh'")
        self.run("git", "config", "planr.sandbox", "none")
        self.commit()
        self.planr("init", "--local")

    def run(self, *argv, **env):
        ran = subprocess.run(
            argv, cwd=self.dir, env=self.env | env, capture_output=True, check=False
        )
        assert ran.returncode == 0, ran
        return ran.stdout.decode()

    def planr(self, *words, worker="you"):
        return json.loads(
            self.run("git", "planr", "--json", *words, PLANR_WORKER_ID=worker)
        )

    def create(self, *words):
        return self.planr("item", "create", *words)["item"]["id"]

    def commit(self, files=None):
        for name, text in (files or {}).items():
            (self.dir / name).write_text(text)
            self.run("git", "add", "--force", name)
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", "Change the greeter")

    def serve(self, *switches, port=0):
        """Tells the sign-in link."""
        argv = ["git-planr", "serve", "--json", "--port", str(port), *switches]
        server = subprocess.Popen(
            argv, cwd=self.dir, env=self.env, stdout=subprocess.PIPE
        )
        self.servers.append(server)
        started = json.loads(server.stdout.readline())
        self.url = started["url"]
        return started["sign_in"]

    def sign_in(self, page, *switches):
        page.goto(self.serve(*switches))
        expect(page.locator("#page")).to_be_visible()

    def stop(self):
        while self.servers:
            server = self.servers.pop()
            server.send_signal(2)
            server.communicate(timeout=PATIENCE_MS / 1000)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    project.stop()


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the page's policy, or a request to another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []

    def said(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def asked(request):
        if not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", said)
    page.on("request", asked)
    yield page
    context.close()
    assert faults == []
