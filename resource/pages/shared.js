"use strict";
// What both pages use. Labels only ever reach a page through textContent and value, so they stay text.
const COLOURS = ["#ffc400", "#56beff", "#00dc96", "#ff82be", "#ff823c", "#bea0ff", "#c8f05a", "#5aebeb"];
const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const TAB = Math.random().toString(36).slice(2);
const PATIENCE_MS = 5000;
const RETRY_MS = 700;
const LEAST_DRAG = 5; // pixels of the screen, under which a drag is a click

class Refusal extends Error {}

async function request(path, body) {
  try {
    const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
    const response = await fetch(path, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status >= 400 && response.status < 500) throw new Refusal(await response.text());
    return await response.json();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Error(error.name === "TimeoutError" ? "the program has not answered yet" : "the program has stopped. Start it again on the same port, and go on here");
  }
}

// Every change goes through this one queue, in order. An edit names its own frame and object, and has an id, so it may
// be sent late or twice. It leaves the queue only when the server has done it, or the user discards it.
const edits = {
  waiting: [],
  refused: [],
  typing: new Set(), // the fields whose text is not yet an edit
  trouble: "",
  done: "",
  count: 0,
  onAnswer() {},
  onChange() {},

  add(path, body, words) {
    const edit = { path, words, body: { ...body, edit: `${TAB}-${++this.count}`, tab: TAB } };
    if (this.waiting.push(edit) === 1) this.send();
    this.show();
    return edit;
  },

  async send() {
    while (this.waiting.length) {
      const edit = this.waiting[0];
      let answer;
      try {
        answer = await request(edit.path, edit.body);
      } catch (error) {
        if (!(error instanceof Refusal)) {
          this.trouble = error.message;
          this.show();
          await new Promise((wake) => setTimeout(wake, RETRY_MS));
          continue;
        }
        this.refused.push({ ...edit, cause: error.message });
      }
      this.waiting.shift();
      this.trouble = "";
      if (answer) {
        this.done = edit.words;
        this.onAnswer(answer, edit);
      }
      this.show();
    }
  },

  get unsaved() {
    return this.waiting.length + this.refused.length + this.typing.size;
  },

  show() {
    const changes = `${this.unsaved} ${this.unsaved === 1 ? "change" : "changes"}`;
    const isFailing = this.trouble || this.refused.length;
    $("status").className = isFailing ? "failed" : "";
    if (!this.unsaved) $("status").textContent = this.done && `Saved. ${this.done}.`;
    else $("status").textContent = `Not saved${isFailing ? "" : " yet"}: ${changes}${this.trouble && `, as ${this.trouble}`}.`;
    fill($("refused"), this.refused.map((edit) => edit.body.edit), (_, index) => this.refusal(this.refused[index]));
    this.onChange();
  },

  refusal(edit) {
    const settle = (again) => () => {
      this.refused = this.refused.filter((other) => other !== edit);
      if (again) this.add(edit.path, edit.body, edit.words);
      else this.show();
    };
    const buttons = [["Try again", true], ["Discard", false]].map(([text, again]) => make("button", { textContent: text, onclick: settle(again) }));
    return make("li", {}, `Not saved: ${edit.words}, as ${edit.cause}. `, ...buttons);
  },
};

window.onbeforeunload = () => (edits.unsaved ? true : undefined);

// A list is redrawn only when it changes, or a click on it would be lost.
function fill(list, items, row) {
  if (list.shown !== (list.shown = JSON.stringify(items))) list.replaceChildren(...items.map(row));
}

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function draw(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const shapeOf = ([x0, y0, x1, y1]) => ({ x: x0, y: y0, width: x1 - x0, height: y1 - y0 });

// The picture's pixels in one pixel of the screen, so that tags keep their size in any window.
const screenPixel = () => 1 / ($("picture").getScreenCTM()?.a || 1);

// Each tag goes over its box or, if another tag is there, to the next free line below.
function tagPlacer([width], unit) {
  const taken = [];
  return ([x0, y0], text, colour) => {
    const [size, length] = [14 * unit, 8.6 * unit * text.length];
    const x = clamp(x0 + 3 * unit, 0, Math.max(width - length, 0));
    let y = Math.max(y0 - 4 * unit, size);
    while (taken.some(([left, right, line]) => x < right && left < x + length && Math.abs(line - y) < 1.2 * size)) y += 0.2 * size;
    taken.push([x, x + length, y]);
    return draw("text", { x, y, fill: colour, "font-size": size }, text);
  };
}

const withinPicture = (box, size) => box.map((value, index) => clamp(value, 0, size[index % 2]));

function pointOf(event) {
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform($("picture").getScreenCTM().inverse());
  return [point.x, point.y];
}

// Calls `done` with the box from the fixed corner to the pointer, or with null after a mere click.
function drag(event, [fixedX, fixedY], outline, done) {
  event.stopPropagation();
  if (event.button) return;
  document.activeElement.blur(); // which saves what was being typed
  let box = null;
  let hasMoved = false;
  window.onpointermove = (move) => {
    hasMoved ||= Math.hypot(move.clientX - event.clientX, move.clientY - event.clientY) >= LEAST_DRAG;
    if (!hasMoved) return;
    const [x, y] = pointOf(move);
    box = [Math.min(x, fixedX), Math.min(y, fixedY), Math.max(x, fixedX), Math.max(y, fixedY)];
    for (const [name, value] of Object.entries(shapeOf(box))) outline.setAttribute(name, value);
  };
  window.onpointerup = window.onpointercancel = (end) => {
    window.onpointermove = window.onpointerup = window.onpointercancel = null;
    const isBox = box && end.type === "pointerup" && Math.min(box[2] - box[0], box[3] - box[1]) >= Math.max(4, 3 * screenPixel());
    done(isBox ? box : null);
  };
}
