// The photo in the viewer: its tiles, and its findings as shapes.

import { hint } from "./api.js";
import { classNamed, inTurn, isShown, onChange, select, session } from "./session.js";

const PREVIEW_SIDE = 1600;
const MARKS = { confirmed: " ✓", edited: " ✓", drawn: " ✓", rejected: " ✕", doubtful: " ?" };

export const viewer = new Viewer($("stage"), {
  onPick: (shape) => inTurn(() => select(shape?.id ?? null)),
});

export const findingName = (finding) => finding.number ?? finding.cls;

/** What `Viewer.show` takes for a photo: its preview, under the tiles that the zoom calls for. */
export function picturesOf(photo) {
  const { size } = session.photos.get(photo);
  const pictures = (inView, zoom) => {
    const wanted = zoom * devicePixelRatio; // the screen's pixels to one of the photo's
    const preview = { href: `photos/${photo}.jpg` };
    if (wanted <= Math.min(PREVIEW_SIDE / Math.max(...size), 0.99)) return [preview];
    return [preview, ...tilesIn(photo, size, inView, Math.max(Math.floor(-Math.log2(wanted)), 0))];
  };
  return { size, pictures };
}

function tilesIn(photo, size, [x0, y0, x1, y1], level) {
  const side = session.tile << level;
  const tiles = [];
  for (let row = Math.max(Math.floor(y0 / side), 0); row * side < Math.min(y1, size[1]); row++) {
    for (let column = Math.max(Math.floor(x0 / side), 0); column * side < Math.min(x1, size[0]); column++) {
      const box = [column * side, row * side, Math.min((column + 1) * side, size[0]), Math.min((row + 1) * side, size[1])];
      tiles.push({ href: `photos/${photo}/${level}/${column}/${row}.jpg`, box });
    }
  }
  return tiles;
}

let prepared;

/** Have a photo ready before it is shown. */
export function prepare(photo) {
  if (photo === prepared) return;
  prepared = photo;
  new Image().src = `photos/${photo}.jpg`;
  hint("warm", { photo });
}

function shapes() {
  const { findings, masks } = session.photo;
  return [
    ...masks.map(({ step, outline, box }) => ({ id: `mask ${step}`, outline, box, kind: "masked" })),
    ...findings.filter(isShown).map((finding) => ({
      id: finding.id,
      outline: finding.outline,
      box: finding.box,
      widest: finding.widest,
      colour: classNamed(finding.cls)?.colour,
      kind: finding.status,
      label: findingName(finding) + (MARKS[finding.status] ?? ""),
    })),
  ];
}

let drawn = {};

onChange(({ frame }) => {
  const { photo, selected, doubtful } = session;
  const box = photo.findings.find(({ id }) => id === selected)?.box;
  if (drawn.photo?.id !== photo.id) viewer.show(picturesOf(photo.id), box);
  else if (frame && box) viewer.frame(box);
  else if (frame) viewer.fit();
  if (drawn.photo !== photo || drawn.selected !== selected || drawn.doubtful !== doubtful) {
    viewer.selected = selected;
    viewer.setShapes(shapes());
  }
  drawn = { photo, selected, doubtful };
});
