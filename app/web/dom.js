// Element construction. Strings become text nodes, never markup, so a label cannot inject HTML.

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (name === "style") {
      // The content security policy forbids style attributes, but allows the CSSOM.
      for (const declaration of Object.entries(value)) element.style.setProperty(...declaration);
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
}

/** Create an element, as in hyperscript: `h("p.soft", {title: "…"}, "text")`. Attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) setAttributes(element, children.shift());
  return setChildren(element, children);
}

/** Replace the children of `element`, flattening arrays and skipping falsy values other than 0. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}
