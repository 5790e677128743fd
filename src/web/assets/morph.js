// Makes a part of the page equal to a newer copy while keeping its nodes, and with them focus, scroll and typed text.

/** @param {Node} node */
const identity = (node) =>
  node instanceof Element ? `${node.nodeName}#${node.getAttribute("id")}.${node.classList[0]}` : node.nodeName;

/** @param {Element} old @param {Element} fresh */
function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // What is unfolded is the reader's choice.
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/** @param {Node} old @param {Node} fresh */
export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(old, fresh);
  const spare = Map.groupBy(old.childNodes, identity);
  const wanted = [...fresh.childNodes].map((child) => {
    const twin = spare.get(identity(child))?.shift();
    if (twin) morph(twin, child);
    return twin ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const child of wanted) {
    if (child === next) next = child.nextSibling;
    else old.insertBefore(child, next);
  }
}
