// Builds elements, and puts them on the page.
//
// Names come from the user's program, so they must never be parsed as markup. Nothing here parses any: a string becomes
// a text node or the value of an attribute.
"use strict";

function byId(id) {
  return document.getElementById(id);
}

/** Children may be nested in arrays. Null and false stand for none, so that a child can have a condition. */
function presentChildren(children) {
  return children.flat(Infinity).filter(child => child !== null && child !== false);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...presentChildren(children));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Makes `parent` hold `children`. A node that is already in its place is changed rather than replaced, so that the
 * focus, a selection of text and a click that has begun all survive a redraw. Listeners therefore belong on `parent`.
 */
function show(parent, ...children) {
  const wanted = html("div", {}, children);
  updateChildren(parent, wanted);
}

function updateChildren(parent, wanted) {
  const nodes = [...wanted.childNodes];
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
  const present = [...parent.childNodes];
  nodes.forEach((node, index) => {
    if (index < present.length) {
      updateNode(present[index], node);
    } else {
      parent.append(node);
    }
  });
}

function updateNode(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeName !== wanted.nodeName || node.nodeType === Node.TEXT_NODE) {
    node.replaceWith(wanted);
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const {name, value} of wanted.attributes) node.setAttribute(name, value);
  updateChildren(node, wanted);
}

function paragraph(style, ...children) {
  return html("p", {class: style}, children);
}

/** The title of some figures, which must say what time they cover. */
function caption(title, period) {
  return html("h3", {}, `${title} `, html("span", {class: "note"}, period));
}

/** Each entry is a label and a value. */
function figureList(entries, style = "") {
  const items = entries.map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));
  return html("dl", {class: `figures ${style}`}, items);
}

/** A column has a `label`, a `style`, and `cell`, which gives its content for a row. */
function table(columns, rows) {
  const mostColumnsOnAPhone = 3;
  const heads = columns.map(({label, style}) => html("th", {class: style, scope: "col"}, label));
  const cells = row => columns.map(({label, style, cell}) =>
    html("td", {class: style, "data-label": label}, cell(row)));
  return html("table", {class: columns.length > mostColumnsOnAPhone ? "folding" : ""},
    html("thead", {}, html("tr", {}, heads)),
    html("tbody", {}, rows.map(row => html("tr", {}, cells(row)))));
}

function nameColumn(label, cell) {
  return {label, cell, style: "name"};
}

function numberColumn(label, cell) {
  return {label, cell, style: "number"};
}

function textColumn(label, cell) {
  return {label, cell, style: ""};
}

function barColumn(ratioOf, colourOf) {
  const bar = row => html("div", {style: `width: ${percent(ratioOf(row))}; background: ${colourOf(row)}`});
  return {label: "", style: "share", cell: row => html("div", {class: "bar"}, bar(row))};
}
