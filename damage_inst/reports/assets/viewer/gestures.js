"use strict";
// Turns a mouse, fingers and a pen into the viewer's pans, zooms, taps and strokes.

const TAP_SLACK = { mouse: 4, pen: 8, touch: 10 }; // screen pixels that a tap may wander
const WHEEL_PIXELS = [1, 30, 400]; // in a unit of each `deltaMode`: pixel, line, page

class Gestures {
  #viewer;
  #pointers = new Map(); // by id: where each one that is down last was
  #press = null; // {start, type, draws, isTap}, from the first pointer's landing to the last one's lifting
  #penSeen = false; // from then on, fingers only move the photo, so that a resting hand draws nothing

  constructor(viewer) {
    this.#viewer = viewer;
    const { element } = viewer;
    element.addEventListener("pointerdown", (event) => this.#down(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("pointerup", (event) => this.#up(event));
    element.addEventListener("pointercancel", (event) => this.#up(event));
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("contextmenu", (event) => viewer.tool && event.preventDefault());
  }

  #place(event) {
    const { left, top } = this.#viewer.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #down(event) {
    const viewer = this.#viewer;
    if (event.pointerType === "pen") {
      this.#penSeen = true;
      this.#pointers.clear();
    } else if (this.#press?.type === "pen") {
      return;
    }
    viewer.element.setPointerCapture(event.pointerId);
    const start = this.#place(event);
    this.#pointers.set(event.pointerId, start);
    if (this.#pointers.size > 1) {
      if (this.#press.draws) viewer.tool?.cancelStroke?.();
      this.#press = { ...this.#press, draws: false, isTap: false };
      return;
    }
    const onlyMoves = event.button !== 0 || (event.pointerType === "touch" && this.#penSeen && viewer.tool);
    const draws = !onlyMoves && Boolean(viewer.tool?.startStroke);
    this.#press = { start, type: event.pointerType, draws, isTap: !onlyMoves && !draws };
    if (draws) viewer.tool.startStroke(viewer.toPhoto(start), event);
  }

  #move(event) {
    const viewer = this.#viewer;
    const now = this.#place(event);
    const before = this.#pointers.get(event.pointerId);
    viewer.tool?.hover?.(viewer.toPhoto(now));
    if (!before) return;
    const press = this.#press;
    if (press.isTap && distance(press.start, now) <= (TAP_SLACK[press.type] ?? TAP_SLACK.mouse)) return;
    press.isTap = false;
    this.#pointers.set(event.pointerId, now);
    if (press.draws) {
      viewer.tool?.extendStroke?.(viewer.toPhoto(now));
      return;
    }
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (!other) {
      viewer.panBy(now[0] - before[0], now[1] - before[1]);
      return;
    }
    // What lay between the two fingers stays between them.
    viewer.panBy((now[0] - before[0]) / 2, (now[1] - before[1]) / 2);
    const middle = [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2];
    viewer.zoomBy(Math.max(distance(now, other), 1) / Math.max(distance(before, other), 1), middle);
  }

  #up(event) {
    if (!this.#pointers.delete(event.pointerId) || this.#pointers.size) return;
    const { start, draws, isTap } = this.#press;
    const finished = event.type === "pointerup";
    this.#press = null;
    if (draws && finished) this.#viewer.tool?.endStroke?.();
    else if (draws) this.#viewer.tool?.cancelStroke?.();
    else if (isTap && finished) this.#viewer.tap(start, event);
  }

  #wheel(event) {
    const viewer = this.#viewer;
    // A pinch on a touchpad arrives as a wheel with Ctrl held, in small steps.
    if (viewer.inPage && !event.ctrlKey && document.activeElement !== viewer.element) return;
    event.preventDefault();
    const pixels = event.deltaY * WHEEL_PIXELS[event.deltaMode] * (event.ctrlKey ? 4 : 1);
    viewer.zoomBy(Math.exp(-clamp(pixels, -200, 200) / 400), this.#place(event));
  }
}

function distance([x0, y0], [x1, y1]) {
  return Math.hypot(x1 - x0, y1 - y0);
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
