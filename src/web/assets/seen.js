// Keeps an update from putting something else under a decision: another version, or another button.

/** How long a person may take to notice that the page has moved. */
const REACTION_MS = 1000;

/**
 * The parts that the reader was shown, by id. One that leaves the page may come back as another version.
 * @type {Map<string, HTMLElement>}
 */
const kept = new Map();
/** @type {Set<{ button: Element, place: DOMRect }>} */
const vacated = new Set();

/** @param {Element} scope @returns {HTMLElement[]} */
const parts = (scope) => [...scope.querySelectorAll("[data-seen]")].filter((part) => part instanceof HTMLElement);

/** @param {HTMLElement} part */
const copyOf = (part) => /** @type {HTMLElement} */ (part.cloneNode(true));

/**
 * Puts what was seen back into `update`, wherever that has another version.
 * @param {Element} page @param {Element} update
 */
export function keepSeen(page, update) {
  for (const part of parts(page)) if (part.dataset.seen) kept.set(part.id, copyOf(part));
  for (const part of parts(update)) {
    const seen = kept.get(part.id);
    if (!seen || seen.dataset.seen === part.dataset.seen) continue;
    seen.toggleAttribute("data-outdated", true);
    part.replaceWith(withCurrentState(copyOf(seen), part));
  }
}

/**
 * Only what a decision is about stays as it was seen. Where the work stands now is taken from `fresh`.
 * @param {HTMLElement} seen @param {HTMLElement} fresh
 */
function withCurrentState(seen, fresh) {
  for (const current of fresh.querySelectorAll("[data-current]")) {
    const stale = seen.querySelector(`#${current.id}`);
    const decision = stale?.querySelector("[data-kept]");
    if (decision) current.querySelector("[data-kept]")?.replaceWith(decision);
    stale?.replaceWith(current);
  }
  return seen;
}

/** Lets the next update replace the part around `element`. @param {Element} element */
export function release(element) {
  const part = element.closest("[data-seen]");
  part?.setAttribute("data-seen", "");
  kept.delete(part?.id ?? "");
}

const buttons = () => [...document.querySelectorAll("#page button")].filter((button) => button.checkVisibility());

/** @param {DOMRect} a @param {DOMRect} b */
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function restIntruders() {
  for (const button of buttons()) {
    const here = button.getBoundingClientRect();
    const intrudes = [...vacated].some((left) => left.button !== button && overlap(left.place, here));
    button.ariaDisabled = intrudes ? "true" : null;
  }
}

/** Runs `update`. A button that takes another's place takes no click for a moment. @param {() => void} update */
export function steadily(update) {
  const before = buttons().map((button) => ({ button, place: button.getBoundingClientRect() }));
  update();
  for (const left of before) {
    const { x, y } = left.button.getBoundingClientRect();
    if (x === left.place.x && y === left.place.y) continue;
    vacated.add(left);
    setTimeout(() => vacated.delete(left) && restIntruders(), REACTION_MS);
  }
  restIntruders();
}

/** The second half of a double click is never a decision of its own. @param {MouseEvent} event */
export function dropStrayClick(event) {
  const button = event.target instanceof Element ? event.target.closest("#page button") : null;
  if (!button || (event.detail < 2 && !button.ariaDisabled)) return;
  event.preventDefault();
  event.stopPropagation();
}
