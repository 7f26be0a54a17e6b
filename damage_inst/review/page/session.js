// What this tab knows of the survey, and the only code that changes it.
// The page is drawn from the server's answers alone, so nothing shows as done before it is stored.

import { call, complain, hint, say } from "./api.js";

const POLL_EVERY = 1500; // milliseconds
const BOOKMARK_AFTER = 400; // milliseconds of rest

export const session = {
  tile: 0, // the side of a tile
  photos: new Map(), // by id, in order: {id, name, size, place}
  summaries: new Map(), // by a photo's id; they arrive in parts
  version: 0, // of the summaries
  classes: [],
  totals: null,
  chore: {}, // the long work that the server is doing, and how the last went
  photo: null, // the one in view, with its findings
  selected: null, // a finding's id
  order: "photo",
  doubtful: false, // whether doubtful and rejected findings show
  undoable: [], // this tab's own steps, so that it never undoes another's
  redoable: [],
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);

/** Have the page drawn again. With `frame`, the view moves to the selected finding, or to the whole photo. */
export function changed({ frame = false } = {}) {
  for (const listener of listeners) listener({ frame });
}

export const selectedFinding = () => session.photo.findings.find(({ id }) => id === session.selected);
export const isShown = ({ id, status }) =>
  session.doubtful || id === session.selected || (status !== "doubtful" && status !== "rejected");
export const classNamed = (name) => session.classes.find((cls) => cls.name === name);

let lastTurn = Promise.resolve();

/** Do `work` when all that was asked for earlier is done, so that quick keys act in their order. */
export function inTurn(work) {
  lastTurn = lastTurn.then(work).catch(complain).catch(reportError);
  return lastTurn;
}

export async function start() {
  const { title, tile, photos, classes, bookmark } = await call("start");
  document.title = `${title} · Review`;
  Object.assign(session, { tile, classes, order: bookmark.order, doubtful: bookmark.doubtful });
  photos.forEach((photo, place) => session.photos.set(photo.id, { ...photo, place }));
  const isResumed = session.photos.has(bookmark.photo);
  await open(isResumed ? bookmark.photo : photos[0].id, bookmark.finding);
  addEventListener("pagehide", () => {
    saveBookmark();
    if (session.chore.exportsDue) hint("export", {});
  });
  await poll();
  return isResumed;
}

/** Show a photo, and zoom to one of its findings if an id is given. */
export async function open(photo, finding = null) {
  if (session.photo?.id !== photo) session.photo = await call("photo", { photo });
  select(finding, { frame: true });
}

let bookmarking;

export function select(finding, { frame = false } = {}) {
  session.selected = session.photo.findings.some(({ id }) => id === finding) ? finding : null;
  changed({ frame });
  clearTimeout(bookmarking);
  bookmarking = setTimeout(saveBookmark, BOOKMARK_AFTER);
}

function saveBookmark() {
  const { photo, selected, order, doubtful } = session;
  hint("bookmark", { photo: photo.id, finding: selected, order, doubtful });
}

/** Store an action on the photo in view. Resolves to the server's answer once it is on the disk. */
export async function act(action) {
  const { id, revision } = session.photo;
  let answer;
  try {
    answer = await call("act", { photo: id, revision, since: session.version, action });
  } catch (error) {
    if (error.status === 409) await reload();
    throw error;
  }
  if (answer.step) {
    session.undoable.push(answer.step);
    session.redoable = [];
  }
  takeAnswer(answer, answer.drawn.length && action.kind === "draw" ? answer.drawn[0] : session.selected);
  return answer;
}

/** Undo or redo a step, as `way` says. With `show`, go to where it was made. */
export async function revisit(way, step, { show = true } = {}) {
  const answer = await call(way, { step, photo: session.photo.id, since: session.version });
  session.undoable = session.undoable.filter((each) => each !== step);
  session.redoable = session.redoable.filter((each) => each !== step);
  (way === "undo" ? session.redoable : session.undoable).push(step);
  takeAnswer(answer, session.selected);
  const { photo, finding } = answer.where;
  const isElsewhere = photo !== session.photo.id || session.photo.findings.some(({ id }) => id === finding && id !== session.selected);
  if (show && isElsewhere && session.photos.has(photo)) await open(photo, finding);
  say(`${way === "undo" ? "Undone" : "Redone"}: ${answer.words}`);
}

function takeAnswer({ photo, changes }, selected) {
  session.photo = photo;
  takeChanges(changes);
  select(selected);
}

function takeChanges({ version, summaries, totals, classes, chore }) {
  for (const summary of summaries) {
    if (!(session.summaries.get(summary.id)?.version > summary.version)) session.summaries.set(summary.id, summary);
  }
  if (version < session.version) return; // a later answer has overtaken it
  Object.assign(session, { version, chore, totals: totals ?? session.totals, classes: classes ?? session.classes });
}

async function reload() {
  session.photo = await call("photo", { photo: session.photo.id });
  select(session.selected);
}

let polling;

/** Take in what other tabs and the chores have done, now and from now on. */
export async function poll() {
  let hasMore = false;
  try {
    const changes = await call("changes", { since: session.version });
    const known = session.summaries.get(session.photo.id);
    const isNews = changes.summaries.length || JSON.stringify([changes.chore, changes.classes]) !== JSON.stringify([session.chore, session.classes]);
    takeChanges(changes);
    hasMore = changes.more;
    if (known && known.version < session.summaries.get(session.photo.id).version) inTurn(reload);
    if (isNews) changed();
  } catch (error) {
    if (error.status !== 0) complain(error);
  }
  clearTimeout(polling);
  polling = setTimeout(poll, hasMore ? 0 : session.chore.doing ? POLL_EVERY / 4 : POLL_EVERY);
}
