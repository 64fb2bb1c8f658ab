// Makes part of the page like a newer one by changing only what differs, so that focus, scrolling and typing last.

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  const open = old.localName === "details" && old.open;
  const filled = fresh.hasAttribute("data-open") && !old.hasAttribute("data-open");
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "tabindex") old.removeAttribute(name);
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name);
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // What the reader opened stays open. What they shut stays shut, unless it has just been filled in or holds a mistake.
  if (old.localName === "details") old.open = open || filled || Boolean(fresh.querySelector("[aria-invalid]"));
  morphChildren(old, fresh);
}

const keyOf = (node) => node.getAttribute?.("id") ? `${node.nodeName}#${node.getAttribute("id")}` : node.nodeName;

function onwards(node) {
  const nodes = [];
  for (; node; node = node.nextSibling) nodes.push(node);
  return nodes;
}

// A node with an id pairs only with the same id, and any other with the next of its kind.
function morphChildren(old, fresh) {
  // Most often all of them pair in order.
  let [next, first] = [old.firstChild, fresh.firstChild];
  for (; next && first && keyOf(next) === keyOf(first); next = next.nextSibling, first = first.nextSibling) morph(next, first);
  if (!next && !first) return;
  const [before, waiting] = [next?.previousSibling, Map.groupBy(onwards(next).reverse(), keyOf)];
  const pairs = onwards(first).map((node) => [waiting.get(keyOf(node))?.pop(), node]);
  for (const left of waiting.values()) for (const node of left) node.remove();
  // Moving the focused element would take the focus from it, so its neighbours move round it.
  next &&= before ? before.nextSibling : old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept?.contains(document.activeElement)) next = kept;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}
