// DOM helpers. Elements are built from nodes and text; no string is ever parsed as markup.

export type Child = Node | string;
type Attributes = Record<string, string | number>;

function populateElement<T extends Element>(
  element: T,
  attributes: Attributes,
  children: Child[],
): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return populateElement(document.createElement(tag), attributes, children);
}

export function createSvgElement<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return populateElement(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );
}

/** Creates a reference to an SVG symbol of index.html. */
export function createIcon(name: string): SVGSVGElement {
  return createSvgElement(
    "svg",
    { "aria-hidden": "true", class: `icon-${name}` },
    createSvgElement("use", { href: `#icon-${name}` }),
  );
}

/** Returns an element of index.html. */
export function getElement(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no element with id "${id}"`);
  return element;
}

/** Replaces the children of `parent`, and restores the focus by element id. */
export function replaceContent(parent: Element, children: Child[]): void {
  const focusedId = parent.contains(document.activeElement)
    ? document.activeElement?.id
    : undefined;
  parent.replaceChildren(...children);
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
}

export function downloadBlob(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  createElement("a", { href, download: name }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 10_000);
}
