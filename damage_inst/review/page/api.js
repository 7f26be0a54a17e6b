// Calls to the local server, and the line that says how they went.

const SHOWN_FOR = { said: 2500, error: 8000 }; // milliseconds

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function call(name, message = {}) {
  let response;
  try {
    response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(message) });
  } catch {
    response = { status: 0 };
  }
  // A server that was started again has another secret, and answers 403.
  const hasStopped = response.status === 0 || response.status === 403;
  showStopped(hasStopped);
  if (hasStopped) throw new Refusal("Not saved: the app has stopped.", 0);
  if (response.status >= 500) throw new Refusal("That failed. The terminal says why.", response.status);
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

/** For a call whose answer nobody waits for. */
export function hint(name, message) {
  fetch(`api/${name}`, { method: "POST", body: JSON.stringify(message), keepalive: name !== "warm" }).catch(() => {});
}

let farewell = "The app has stopped.\nEvery edit that was shown as done is in the survey.\nRun “damage-inst review” again to go on.";

export function showStopped(isStopped, words = farewell) {
  farewell = words;
  if (isStopped) for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  $("stopped").hidden = !isStopped;
  $("stopped").textContent = words;
}

let clearing;
let standing = "";

/** Show `words` for a while. */
export function say(words, kind = "said") {
  clearTimeout(clearing);
  $("status").textContent = words;
  $("status").className = kind;
  clearing = setTimeout(() => {
    clearing = null;
    sayWhileIdle(standing);
  }, SHOWN_FOR[kind]);
}

/** Show `words` whenever there is nothing else to say. */
export function sayWhileIdle(words) {
  standing = words;
  if (clearing) return;
  $("status").textContent = words;
  $("status").className = "";
}

/** Show a refusal, in the dialog that is open if there is one. Any other error is a fault, and is thrown on. */
export function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  const place = [...document.querySelectorAll("dialog[open] .complaint")].at(-1);
  if (place) place.textContent = error.message;
  else say(error.message, "error");
}
