"use strict";
// Labels only ever reach the page through textContent and value, so they stay text.
const COLOURS = ["#ffc400", "#56beff", "#00dc96", "#ff82be", "#ff823c", "#bea0ff", "#c8f05a", "#5aebeb"];
const SHORTCUTS = { o: "on", i: "in", a: "above" };
const MAX_ZOOM = 12;
const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
let frame = null;
let chosen = [];
let view = null; // the part of the picture that is shown: x, y, width, height
let requests = Promise.resolve();

// One request at a time, so that quick keys act in the order in which they were pressed.
function ask(path, body) {
  requests = requests.then(async () => {
    try {
      const response = await fetch(path(), body && { method: "POST", body: JSON.stringify(body) });
      if (!response.ok) throw new Error(await response.text());
      show(await response.json());
      if (body) report("Saved.", false);
      return true;
    } catch (error) {
      report(`${body ? "Not saved" : "Cannot load"}: ${error.message}`, true);
      return false;
    }
  });
  return requests;
}

function report(text, failed) {
  $("status").textContent = text;
  $("status").className = failed ? "failed" : "";
}

function change(edit) {
  const number = frame.number;
  return ask(() => `/frame/${number}`, edit);
}

const go = (step) => ask(() => `/frame/${clamp(frame.number + step, 0, frame.count - 1)}`);
const undo = () => ask(() => "/undo", {});
const relate = (subject, predicate, object, holds) => change({ action: "relate", subject, predicate, object, holds });
const confirmFrame = async () => (await change({ action: "confirm" })) && go(1);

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

function nameOf(id) {
  const index = frame.objects.findIndex((item) => item.id === id);
  return `${frame.objects[index].label || "object"} ${index + 1}`;
}

function show(next) {
  if (next.number !== frame?.number) {
    chosen = [];
    view = [0, 0, ...next.size];
  }
  frame = next;
  location.replace(`#${frame.number}`);
  $("title").textContent = `${frame.name}: ${frame.checked ? "checked" : "not checked"}`;
  $("progress").textContent = `frame ${frame.number + 1} of ${frame.count}, ${frame.done} checked`;
  $("relations").replaceChildren(...frame.relations.map(relationRow));
  $("objects").replaceChildren(...frame.objects.map(objectRow));
  for (const id of ["subject", "object"]) $(id).replaceChildren(...frame.objects.map((item) => new Option(nameOf(item.id), item.id)));
  $("object").selectedIndex = Math.min(1, frame.objects.length - 1);
  $("predicate").replaceChildren(...frame.predicates.map((name) => new Option(name, name)));
  showPicture();
}

function relationRow({ subject, predicate, object, holds, confidence }) {
  const guess = confidence === null ? "" : ` (${Math.round(100 * confidence)}%)`;
  const button = make("button", { textContent: `${nameOf(subject)} ${predicate} ${nameOf(object)}${guess}` });
  button.setAttribute("aria-pressed", holds === true);
  button.onclick = () => relate(subject, predicate, object, !holds);
  return make("li", {}, button);
}

function objectRow(item, index) {
  const number = make("span", { textContent: index + 1 });
  number.style.background = COLOURS[index % COLOURS.length];
  const label = make("input", { value: item.label, ariaLabel: `Label of object ${index + 1}` });
  label.onchange = () => change({ action: "object", id: item.id, label: label.value, box: item.box });
  const remove = make("button", { textContent: "Remove", onclick: () => change({ action: "remove", id: item.id }) });
  return make("div", { className: "row" }, number, label, remove);
}

function showPicture() {
  const [width, height] = frame.size;
  const unit = Math.max(view[2], view[3]) / 130; // tags and corners keep their size on the screen
  $("picture").setAttribute("viewBox", view.join(" "));
  $("picture").replaceChildren(draw("image", { href: `/image/${frame.number}`, width, height }));
  frame.objects.forEach((item, index) => {
    const [x0, y0, x1, y1] = item.box;
    const colour = COLOURS[index % COLOURS.length];
    const outline = draw("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, stroke: colour });
    const tag = draw("text", { x: x0 + unit, y: Math.max(y0 - unit, 2.5 * unit), fill: colour, "font-size": 2.5 * unit }, nameOf(item.id));
    tag.onpointerdown = (event) => {
      event.stopPropagation();
      chosen = [...chosen.filter((id) => id !== item.id).slice(-1), item.id];
      showPicture();
    };
    const corners = [[x0, y0, x1, y1], [x1, y1, x0, y0], [x0, y1, x1, y0], [x1, y0, x0, y1]].map(([x, y, ...fixed]) => {
      const corner = draw("circle", { cx: x, cy: y, r: 0.7 * unit, fill: colour });
      corner.onpointerdown = (event) => drag(event, fixed, outline, { id: item.id, label: item.label });
      return corner;
    });
    $("picture").append(draw("g", { class: chosen.includes(item.id) ? "chosen" : "" }, outline, tag, ...corners));
  });
}

function pointOf(event) {
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform($("picture").getScreenCTM().inverse());
  return [point.x, point.y];
}

// The point under the pointer stays where it is, so zooming out and in again also moves the view.
function zoom(event) {
  event.preventDefault();
  if (window.onpointermove) return; // redrawing would lose the box that is being dragged
  const [width, height] = frame.size;
  const [x, y] = pointOf(event);
  const share = clamp((view[2] / width) * 2 ** (event.deltaY / 300), 1 / MAX_ZOOM, 1);
  const factor = (share * width) / view[2];
  const left = clamp(x - (x - view[0]) * factor, 0, (1 - share) * width);
  const top = clamp(y - (y - view[1]) * factor, 0, (1 - share) * height);
  view = [left, top, share * width, share * height];
  showPicture();
}

function drag(event, [fixedX, fixedY], outline, object) {
  event.stopPropagation();
  let box = null;
  window.onpointermove = (move) => {
    const [x, y] = pointOf(move);
    box = [Math.min(x, fixedX), Math.min(y, fixedY), Math.max(x, fixedX), Math.max(y, fixedY)];
    const shape = { x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] };
    for (const [name, value] of Object.entries(shape)) outline.setAttribute(name, value);
  };
  window.onpointerup = () => {
    window.onpointermove = window.onpointerup = null;
    if (box && Math.min(box[2] - box[0], box[3] - box[1]) >= 3) change({ action: "object", ...object, box });
    else showPicture();
  };
}

$("picture").onpointerdown = (event) =>
  drag(event, pointOf(event), $("picture").appendChild(draw("rect", { stroke: "#fff" })), { label: "" });
$("picture").onwheel = zoom;
$("previous").onclick = () => go(-1);
$("next").onclick = () => go(1);
$("undo").onclick = undo;
$("confirm").onclick = confirmFrame;
$("add").onclick = () => relate($("subject").value, $("predicate").value, $("object").value, true);

document.onkeydown = (event) => {
  if (event.target.matches("input, select") || event.altKey || event.repeat) return;
  const key = event.key.toLowerCase();
  const keys = event.ctrlKey || event.metaKey ? { z: undo } : { enter: confirmFrame, u: undo, arrowleft: () => go(-1), arrowright: () => go(1) };
  if (key in keys) {
    event.preventDefault();
    keys[key]();
  } else if (event.ctrlKey || event.metaKey) {
    return;
  } else if (key in SHORTCUTS && chosen.length === 2) {
    relate(chosen[0], SHORTCUTS[key], chosen[1], true);
  } else if (/^[1-9]$/.test(key)) {
    $("relations").children[key - 1]?.firstChild.click();
  }
};

ask(() => `/frame/${Number(location.hash.slice(1)) || 0}`);
