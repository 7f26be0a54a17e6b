// The order in which a person goes through the survey.
// A stop is {photo, finding}. With no finding it is the whole photo, to be looked over for what was missed.

import { say } from "./api.js";
import { isShown, open, session } from "./session.js";
import { prepare } from "./stage.js";

const byFigures = (a, b) => a.map((figure, index) => figure - b[index]).find(Boolean) ?? 0;
const ORDERS = {
  worst: (a, b) => byFigures(b.severity, a.severity),
  doubt: (a, b) => (a.score ?? 1) - (b.score ?? 1),
};

export const waitingIn = (summary) => summary.waiting.filter(({ doubtful }) => session.doubtful || !doubtful);
export const isReviewed = (summary) => Boolean(summary?.reviewed.length);

const visited = []; // the stops that "previous" goes back to
const passed = new Set(); // findings that were left undecided; in a sorted order they come again last

const isWaiting = ({ status }) => status === "unreviewed" || (session.doubtful && status === "doubtful");

// The findings after the selected one, then the whole photo, then the same in each photo that needs it.
function nextByPhoto() {
  const { photo, selected } = session;
  const at = photo.findings.findIndex(({ id }) => id === selected);
  const isAtEnd = !selected && visited.at(-1)?.photo === photo.id && visited.at(-1).finding;
  const later = isAtEnd ? null : photo.findings.slice(at + 1).find(isWaiting);
  if (later) return { photo: photo.id, finding: later.id };
  if (selected && !isReviewed(session.summaries.get(photo.id))) return { photo: photo.id, finding: null };
  return firstInLaterPhoto();
}

function firstInLaterPhoto() {
  const ids = [...session.photos.keys()];
  const { place } = session.photos.get(session.photo.id);
  for (const id of [...ids.slice(place + 1), ...ids.slice(0, place + 1)]) {
    const summary = session.summaries.get(id);
    const first = summary && waitingIn(summary)[0];
    if (first || !isReviewed(summary)) return { photo: id, finding: first?.id ?? null };
  }
  return null;
}

function nextByOrder() {
  const waiting = [...session.summaries.values()]
    .flatMap((summary) => waitingIn(summary).map((finding) => ({ ...finding, photo: summary.id })))
    .filter(({ id }) => id !== session.selected);
  if (waiting.every(({ id }) => passed.has(id))) passed.clear();
  const fresh = waiting.filter(({ id }) => !passed.has(id));
  if (!fresh.length) return firstInLaterPhoto();
  const first = fresh.reduce((best, each) => (ORDERS[session.order](each, best) < 0 ? each : best));
  return { photo: first.photo, finding: first.id };
}

async function visit(stop) {
  if (!stop) {
    say("Every finding is decided, and every photo is reviewed.");
    return;
  }
  visited.push({ photo: session.photo.id, finding: session.selected });
  await open(stop.photo, stop.finding);
  prepareNext();
}

/** Have the photo that is likely to come next decoded meanwhile. */
export function prepareNext() {
  const stop = session.order === "photo" ? firstInLaterPhoto() : nextByOrder();
  if (stop && stop.photo !== session.photo.id) prepare(stop.photo);
}

export function next() {
  passed.add(session.selected);
  return visit(session.order === "photo" ? nextByPhoto() : nextByOrder());
}

/** Go to the head of the order that has just been chosen. */
export function restart() {
  passed.clear();
  session.selected = null;
  return next();
}

export async function previous() {
  const stop = visited.pop();
  if (stop) await open(stop.photo, stop.finding);
}

export function turnPhoto(steps) {
  const photo = [...session.photos.keys()][session.photos.get(session.photo.id).place + steps];
  return photo ? visit({ photo, finding: null }) : undefined;
}

export const visitPhoto = (photo) => visit({ photo, finding: null });

/** Go to another finding of this photo, decided or not. */
export function turnFinding(steps) {
  const shown = session.photo.findings.filter(isShown);
  const at = shown.findIndex(({ id }) => id === session.selected);
  return open(session.photo.id, shown.at((at < 0 ? Math.min(steps, 0) : at + steps) % shown.length)?.id);
}
