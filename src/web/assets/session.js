// The person's token. It is in this origin's storage, since a cookie would go to every other port of the host too.

const name = document.documentElement.dataset.storage ?? "";

/** @param {string} address @param {RequestInit} [options] */
export function ask(address, options = {}) {
  const headers = new Headers(options.headers);
  const token = localStorage.getItem(name);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  return fetch(address, { ...options, headers });
}

/** The page is blank until it is known whether the reader is signed in. */
export const reveal = () => document.documentElement.removeAttribute("data-storage");

/** A browser that opens an address sends no token, and gets the sign-in page. This puts the real one in its place. */
export async function enter() {
  if (!name) return;
  if (location.pathname === "/sign-in") {
    const { token } = await (
      await ask(location.href, { method: "POST", headers: { Accept: "application/json" } })
    ).json();
    if (token) localStorage.setItem(name, token);
    history.replaceState(null, "", "/");
  }
  const response = await ask(location.href);
  if (response.status === 401) return localStorage.removeItem(name);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = fresh.title;
  document.body.replaceChildren(...fresh.body.childNodes);
  reveal();
  // The browser looked for its place in the page before there was one.
  if (history.state?.top === undefined) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  else scrollTo(0, history.state.top);
  addEventListener("scrollend", () => history.replaceState({ top: scrollY }, ""));
}
