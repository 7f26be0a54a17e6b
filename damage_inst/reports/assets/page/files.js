"use strict";
// The pictures and outlines of a view, which is a photo or a map. They lie beside the page, or inside it.

const awaitedScripts = new Map(); // by name: what to call with its content

// Each script of reports/photo_files.py calls this.
function loaded(name, content) {
  awaitedScripts.get(name)(content);
}

function embedded(name) {
  const element = $(`file:${name}`);
  return element && JSON.parse(element.textContent);
}

const addressOf = (name) => name.split("/").map(encodeURIComponent).join("/");

// Resolves to null if the file is missing.
async function loadScript(name) {
  return embedded(name) ?? new Promise((resolve) => {
    const script = html("script", { src: addressOf(name), onerror: () => resolve(null) });
    awaitedScripts.set(name, resolve);
    document.head.append(script);
    script.onload = () => {
      resolve(null);
      script.remove();
    };
  });
}

function pictureOf(view) {
  const name = view.picture ?? `${SETTINGS.folder}/${view.key}.jpg`;
  const packed = embedded(name);
  return packed ? `data:image/jpeg;base64,${packed}` : addressOf(name);
}

// The parts around its defects, at the photo's own resolution; or null if their file is missing.
async function tilesOf(view) {
  const tiles = view.hasTiles ? await loadScript(`${SETTINGS.folder}/${view.key}-sharp.js`) : {};
  return tiles && Object.entries(tiles).map(([place, packed]) => {
    const corner = place.split(",").map((index) => index * SETTINGS.tile);
    const far = corner.map((at, axis) => Math.min(at + SETTINGS.tile, view.size[axis]));
    return { href: `data:image/jpeg;base64,${packed}`, box: [...corner, ...far] };
  });
}

// Resolves to {shapes, masked}, with the shapes by their ids; or to null if their file is missing.
function outlinesOf(view) {
  if (view.shapes) return Promise.resolve({ shapes: view.shapes, masked: "" });
  const path = (lines, end) => lines.map((line) => `M${line.join(" ")}${end}`).join("");
  const unpack = ({ findings, masked }) => {
    for (const shape of Object.values(findings)) {
      Object.assign(shape, { outline: path(shape.rings, "Z"), centreline: path(shape.centrelines, "") });
    }
    return { shapes: findings, masked: path(masked, "Z") };
  };
  view.outlines ??= loadScript(`${SETTINGS.folder}/${view.key}.js`).then((content) => content && unpack(content));
  return view.outlines;
}

// What to draw on `view` for those of its defects that are among `wanted`, which is a set.
function shapesFor(view, outlines, wanted) {
  return view.defects
    .filter(([defect, id]) => wanted.has(defect) && outlines?.shapes[id])
    .map(([defect, id]) => ({
      colour: SETTINGS.classes[defect.class],
      ...outlines.shapes[id],
      id,
      defect,
      label: defect.status === "unreviewed" ? `${defect.number}*` : defect.number,
    }));
}
