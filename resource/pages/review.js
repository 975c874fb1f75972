"use strict";
const SHORTCUTS = { o: "on", i: "in", a: "above" };
const MAX_ZOOM = 12;
const NEXT_DIGIT_MS = 700;
const TAB = String(Math.random()); // so that Undo takes back this tab's changes, and no other's
let frame = null;
let chosen = [];
let view = null; // the part of the picture that is shown: x, y, width, height
let requests = Promise.resolve();
let digits = { text: "", timer: null };
let awaitsLabel = null; // what has been typed for a new box whose field is not there yet

// One request at a time, so that quick keys act in the order in which they were pressed.
function ask(path, body) {
  requests = requests.then(async () => {
    try {
      show(await request(path(), body?.()));
      if (body) report(frame.done === frame.count ? "Saved. Every frame is checked." : "Saved.", false);
      return true;
    } catch (error) {
      report(`${body ? "Not saved" : "Cannot load"}: ${error.message}.`, true);
      if (frame) show(await request(`/frame/${frame.key}/here`).catch(() => frame));
      return false;
    }
  });
  return requests;
}

function change(edit) {
  const { key, revision } = frame;
  return ask(() => `/frame/${key}`, () => ({ ...edit, tab: TAB, revision: frame.key === key ? frame.revision : revision }));
}

const go = (step) => ask(() => `/frame/${frame.key}/${step}`);
const undo = () => ask(() => "/undo", () => ({ tab: TAB }));
const relate = (subject, predicate, object, holds) => change({ action: "relate", subject, predicate, object, holds });
const confirmFrame = async () => (await change({ action: "confirm" })) && go("next");
const numberOf = (id) => frame.objects.findIndex((item) => item.id === id) + 1;
const labelOf = (id) => frame.objects[numberOf(id) - 1].label || "object";
const nameOf = (id) => `${labelOf(id)} ${numberOf(id)}`;

function show(next) {
  if (next.key !== frame?.key) {
    chosen = [];
    view = [0, 0, ...next.size];
    $("objects").replaceChildren();
  }
  frame = next;
  history.replaceState(null, "", `#${frame.key}`);
  $("title").textContent = `${frame.name}: ${frame.checked ? "checked" : "not checked"}`;
  $("progress").textContent = `frame ${frame.number + 1} of ${frame.count}, ${frame.done} checked`;
  showRelations();
  showObjects();
  // The number comes first, as a narrow list cuts off the end.
  const options = frame.objects.map((item) => [`${numberOf(item.id)} ${labelOf(item.id)}`, item.id]);
  fill($("subject"), options, 0);
  fill($("object"), options, 1);
  fill($("predicate"), frame.predicates.map((name) => [name, name]), 0);
  if (!window.onpointermove) showPicture(); // redrawing would lose the box that is being dragged
}

function fill(select, options, usual) {
  const before = options.findIndex(([, value]) => value === select.value);
  select.replaceChildren(...options.map((option) => new Option(...option)));
  select.selectedIndex = before < 0 ? Math.min(usual, options.length - 1) : before;
}

// Rows are kept and updated. A new one would lose the focus, what is being typed, and a click that has begun.
function showRelations() {
  const rows = $("relations").children;
  while (rows.length > frame.relations.length) $("relations").lastChild.remove();
  frame.relations.forEach(({ subject, predicate, object, holds, confidence }, index) => {
    const button = (rows[index] ?? $("relations").appendChild(make("li", {}, make("button")))).firstChild;
    const guess = confidence === null ? "" : ` (${Math.round(100 * confidence)}%)`;
    button.textContent = `${nameOf(subject)} ${predicate} ${nameOf(object)}${guess}`;
    button.setAttribute("aria-pressed", holds === true);
    button.onclick = () => relate(subject, predicate, object, !holds);
  });
}

function showObjects() {
  const rows = new Map([...$("objects").children].map((row) => [row.objectId, row]));
  for (const [id, row] of rows) if (!numberOf(id)) row.remove();
  frame.objects.forEach((item, index) => {
    const row = rows.get(item.id) ?? $("objects").insertBefore(objectRow(item.id), $("objects").children[index] ?? null);
    const [number, field] = row.children;
    number.textContent = index + 1;
    number.style.background = COLOURS[index % COLOURS.length];
    field.ariaLabel = `Label of object ${index + 1}`;
    if (field.value === item.label) field.isUnsaved = false;
    if (!field.isUnsaved) field.value = item.label;
  });
}

function objectRow(id) {
  const field = make("input");
  field.oninput = () => {
    field.isUnsaved = true;
    report("Not saved yet.", false);
  };
  field.onblur = () => {
    field.value = field.value.trim();
    if (field.isUnsaved && field.isConnected) change({ action: "object", id, label: field.value });
  };
  field.addEventListener("keydown", (event) => event.key === "Enter" && field.blur());
  const remove = make("button", { textContent: "Remove", onclick: () => change({ action: "remove", id }) });
  return make("div", { className: "row", objectId: id }, make("span"), field, remove);
}

function showPicture() {
  const [width, height] = frame.size;
  $("picture").setAttribute("viewBox", view.join(" "));
  $("picture").replaceChildren(draw("image", { href: `/image/${frame.key}`, width, height }));
  const unit = screenPixel();
  const placeTag = tagPlacer(frame.size, unit);
  frame.objects.forEach((item, index) => {
    const [x0, y0, x1, y1] = item.box;
    const colour = COLOURS[index % COLOURS.length];
    const outline = draw("rect", { ...shapeOf(item.box), stroke: colour });
    const tag = placeTag(item.box, nameOf(item.id), colour);
    tag.onpointerdown = (event) => {
      event.stopPropagation();
      document.activeElement.blur();
      chosen = [...chosen.filter((id) => id !== item.id).slice(-1), item.id];
      showPicture();
    };
    const corners = [[x0, y0, x1, y1], [x1, y1, x0, y0], [x0, y1, x1, y0], [x1, y0, x0, y1]].map(([x, y, ...fixed]) => {
      const corner = draw("circle", { cx: x, cy: y, r: 5 * unit, fill: colour });
      const moved = (box) => (box ? change({ action: "object", id: item.id, box }) : showPicture());
      corner.onpointerdown = (event) => drag(event, fixed, outline, moved);
      return corner;
    });
    $("picture").append(draw("g", { class: chosen.includes(item.id) ? "chosen" : "" }, outline, tag, ...corners));
  });
}

async function addBox(box) {
  if (!box) return showPicture();
  awaitsLabel = "";
  if (await change({ action: "object", box })) {
    const field = $("objects").lastChild.children[1];
    Object.assign(field, { value: awaitsLabel, isUnsaved: Boolean(awaitsLabel) }).focus();
  }
  awaitsLabel = null;
}

// The point under the pointer stays where it is, so zooming out and in again also moves the view.
function zoom(event) {
  event.preventDefault();
  if (window.onpointermove) return;
  const [width, height] = frame.size;
  const [x, y] = pointOf(event);
  const share = clamp((view[2] / width) * 2 ** (event.deltaY / 300), 1 / MAX_ZOOM, 1);
  const factor = (share * width) / view[2];
  const left = clamp(x - (x - view[0]) * factor, 0, (1 - share) * width);
  const top = clamp(y - (y - view[1]) * factor, 0, (1 - share) * height);
  view = [left, top, share * width, share * height];
  showPicture();
}

// A line flips once no further digit could name another.
function typeDigit(digit) {
  clearTimeout(digits.timer);
  const [text, lines] = [digits.text + digit, $("relations").children];
  const flip = () => {
    digits.text = "";
    lines[Number(text) - 1]?.firstChild.click();
  };
  if (10 * Number(text) > lines.length) flip();
  else digits = { text, timer: setTimeout(flip, NEXT_DIGIT_MS) };
}

$("picture").onpointerdown = (event) => drag(event, pointOf(event), $("picture").appendChild(draw("rect", { stroke: "#fff" })), addBox);
$("picture").onwheel = zoom;
$("previous").onclick = () => go("previous");
$("next").onclick = () => go("next");
$("undo").onclick = undo;
$("confirm").onclick = confirmFrame;
$("add").onclick = () => relate($("subject").value, $("predicate").value, $("object").value, true);
window.onresize = () => frame && showPicture();
window.onbeforeunload = () => ([...document.querySelectorAll("input")].some((field) => field.isUnsaved) ? true : undefined);
// After a click with the mouse, Enter still means "all right". On a button reached with Tab, it presses that.
document.addEventListener("click", (event) => event.detail && event.target.matches("button") && event.target.blur());

document.onkeydown = (event) => {
  if (event.target.matches("input, select") || event.altKey || event.repeat) return;
  const [key, isCommand] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  const plainKeys = { u: undo, arrowleft: () => go("previous"), arrowright: () => go("next") };
  const keys = isCommand ? { z: undo } : event.target.matches("button") ? plainKeys : { ...plainKeys, enter: confirmFrame };
  if (awaitsLabel !== null) {
    if (event.key.length === 1 && !isCommand) awaitsLabel += event.key;
  } else if (key in keys) {
    event.preventDefault();
    keys[key]();
  } else if (!isCommand && key in SHORTCUTS && chosen.length === 2) {
    relate(chosen[0], SHORTCUTS[key], chosen[1], true);
  } else if (!isCommand && /^\d$/.test(key)) {
    typeDigit(key);
  }
};

request(`/frame/${location.hash.slice(1)}/here`).then(show, () => ask(() => "/first"));
