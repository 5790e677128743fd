// Keeps a page current, sends its forms without leaving it, and adds a few keys.

import { morph } from "./morph.js";
import { dropStrayClick, keepSeen, release, steadily } from "./seen.js";
import { ask, enter, reveal } from "./session.js";

await enter().finally(reveal);

const page = document.getElementById("page");
/** Text that was typed and not sent, in case an update takes its form away for a while. */
const drafts = new Map();
let latest = 0;
let isFetching = false;
let isStale = false;
let timer = 0;
/** @type {AbortController | undefined} */
let changes;

/** @param {HTMLTextAreaElement} field */
const draftKey = (field) => `${field.form?.getAttribute("id")} ${field.name}`;

/** @param {string} text @param {string} kind @param {string} [hint] */
function toast(text, kind, hint) {
  const box = Object.assign(document.createElement("p"), { className: `toast ${kind}`, textContent: text });
  if (hint) box.append(" ", Object.assign(document.createElement("code"), { className: "command", textContent: hint }));
  const close = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: "Dismiss" });
  close.addEventListener("click", () => box.remove());
  box.append(close);
  document.getElementById("toasts")?.append(box);
}

/** @param {string} kind */
function clearToasts(kind) {
  for (const box of document.querySelectorAll(`#toasts .${kind}`)) box.remove();
}

/** @param {string} text */
function lostTouch(text) {
  if (!document.querySelector("#toasts .offline")) toast(text, "offline");
}

/** @param {string} html */
function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const [focused, copy] = [document.activeElement, fresh.getElementById("page")];
  if (!page || !copy) return;
  // A newer program has other styles and scripts.
  if (fresh.scripts[0].getAttribute("src") !== document.scripts[0].getAttribute("src") && !drafts.size)
    location.reload();
  const top = focused?.matches("textarea, input") ? focused.getBoundingClientRect().top : -1;
  keepSeen(page, copy);
  steadily(() => {
    morph(page, copy);
    // The field being typed in stays where it is on the screen, whatever appears above it.
    if (focused?.isConnected && top >= 0 && top < innerHeight) scrollBy(0, focused.getBoundingClientRect().top - top);
  });
  document.title = fresh.title;
  for (const field of page.querySelectorAll("textarea")) field.value ||= drafts.get(draftKey(field)) ?? "";
  // A node that had to move has lost its focus, and one that was replaced has an heir.
  const heir = focused?.isConnected ? focused : document.getElementById(focused?.id ?? "");
  if (heir instanceof HTMLElement && heir !== document.activeElement) heir.focus({ preventScroll: true });
}

/** Logs grow and times age without any change to the map. */
function settle() {
  if (page?.dataset.address && !location.search) history.replaceState(null, "", page.dataset.address);
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, page?.hasAttribute("data-busy") ? 700 : 10_000);
}

async function refresh() {
  isStale = true;
  if (isFetching) return;
  [isFetching, isStale] = [true, false];
  const asked = latest;
  try {
    const response = await ask(location.href);
    const html = await response.text();
    if (response.status === 401) lostTouch("You are signed out. Open the link that the server printed.");
    else if (!response.ok) lostTouch("This page can no longer be updated. Reload it to see why.");
    else clearToasts("offline");
    if (response.ok && asked === latest) show(html);
  } catch {
    lostTouch("The server is out of reach, so this page may be out of date.");
  }
  isFetching = false;
  settle();
  if (isStale) setTimeout(refresh, 50);
}

/** A browser keeps only six connections to a server, so hidden tabs give theirs up. */
async function listen() {
  changes?.abort();
  changes = new AbortController();
  const { signal } = changes;
  while (!document.hidden && !signal.aborted) {
    // An EventSource cannot send the token.
    const response = await ask("/live", { signal }).catch(() => null);
    if (response?.ok) await response.body?.pipeTo(new WritableStream({ write: () => void refresh() })).catch(() => {});
    if (signal.aborted) return;
    refresh();
    await new Promise((resolve) => setTimeout(resolve, response?.status === 401 ? 10_000 : 1000));
  }
}

/** @param {SubmitEvent} event */
async function submit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  clearToasts("error");
  const body = new URLSearchParams([...new FormData(form, event.submitter)].map(([name, value]) => [name, `${value}`]));
  try {
    const reply = await (
      await ask(form.action, { method: "POST", body, headers: { Accept: "application/json" } })
    ).json();
    if (reply.error) return toast(reply.error.message, "error", reply.error.hint);
    for (const notice of reply.notices ?? []) toast(notice, "error");
    for (const field of form.querySelectorAll("textarea")) drafts.delete(draftKey(field));
    if (form.closest("[data-outdated]")) toast("That is saved. It will show with the new version.", "error");
    form.reset();
    form.closest(".fold")?.removeAttribute("open");
    if (reply.location === location.pathname) location.reload();
    else if (reply.location) location.assign(reply.location);
    else refresh();
  } catch {
    toast("The server did not answer. What you typed is still here.", "error");
  } finally {
    form.ariaBusy = null;
  }
}

/** @param {Event} event */
function typed({ target }) {
  if (target instanceof HTMLTextAreaElement) drafts.set(draftKey(target), target.value);
  if (target instanceof HTMLInputElement && target.type === "search") {
    const address = new URL(location.href);
    address.searchParams.set("q", target.value);
    history.replaceState(null, "", address);
    latest += 1;
    refresh();
  }
}

/**
 * A fold that opens takes the focus, and a line number of a diff points the annotation form at its line.
 * @param {MouseEvent} event
 */
function clicked({ target }) {
  if (!(target instanceof HTMLElement)) return;
  if (target.matches("[data-show-newer]")) {
    clearToasts("error");
    release(target);
    refresh();
  }
  const fold = target.closest(".fold > summary")?.parentElement;
  if (fold) setTimeout(focusIn, 0, fold);
  const form = document.querySelector("#annotations form");
  if (!target.dataset.line || !(form instanceof HTMLFormElement)) return;
  form.file.value = target.closest("details")?.dataset.file;
  form.line.value = target.dataset.line;
  focusIn(form);
}

/** @param {Element | null} scope */
function focusIn(scope) {
  const field = scope?.querySelector("[placeholder]");
  if (field instanceof HTMLElement) field.focus();
}

/** @param {KeyboardEvent} event */
function pressed(event) {
  const target = event.target instanceof HTMLElement ? event.target : document.body;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && isTyping) target.closest("form")?.requestSubmit();
  // Enter on a checkbox would apply a plan, which cannot be undone.
  if (event.key === "Enter" && target.matches("[type=checkbox]")) event.preventDefault();
  if (event.key === "Escape") {
    const fold = target.closest(".fold");
    fold?.removeAttribute("open");
    if (fold) fold.querySelector("summary")?.focus();
    else target.blur();
  }
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && document.getElementById("search")) {
    event.preventDefault();
    focusIn(document.getElementById("search"));
  }
  const step = { j: 1, k: -1 }[event.key];
  const rows = [...document.querySelectorAll("a.row")];
  const next = step && rows[Math.max(0, rows.indexOf(target) + step)];
  if (next instanceof HTMLElement) next.focus();
}

if (page) {
  document.addEventListener("visibilitychange", listen);
  document.addEventListener("submit", submit);
  document.addEventListener("input", typed);
  document.addEventListener("click", dropStrayClick, { capture: true });
  document.addEventListener("click", clicked);
  document.addEventListener("keydown", pressed);
  settle();
  listen();
}
