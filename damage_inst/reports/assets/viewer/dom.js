"use strict";
// Making elements. The files of this folder are classic scripts, because a page that is opened from a disk
// may not load modules. Load them in this order: dom.js, gestures.js, viewer.js, profile.js.

const $ = (id) => document.getElementById(id);

// Children that are strings become text nodes, so users' words are never read as markup.
function fill(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
