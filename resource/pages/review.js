"use strict";
// The page has every frame, and shows it with the waiting edits applied. So no key and no click waits for the server.
const SHORTCUTS = { o: "on", i: "in", a: "above" };
const MAX_ZOOM = 12;
const NEXT_DIGIT_MS = 700;
let folder = null; // the frames, as the server last said that they are
let number = 0;
let frame = null; // the one that is shown
let chosen = [];
let view = null; // the part of the picture that is shown: x, y, width, height
let digits = null; // a line's number, which a further digit may still change
const undoable = [];

const tripleOf = ({ subject, predicate, object }) => JSON.stringify([subject, predicate, object]);
const numberOf = (id) => frame.objects.findIndex((item) => item.id === id) + 1;
const labelOf = (id) => frame.objects[numberOf(id) - 1]?.label || "object";
const nameOf = (id) => `${labelOf(id)} ${numberOf(id)}`;

// What the server will make of an edit, as far as the user must see it at once.
function applied(shown, { action, id, subject, predicate, object, holds, ...rest }) {
  const { objects, relations } = shown;
  if (action === "confirm") return { ...shown, checked: true };
  if (action === "add" && !objects.some((item) => item.id === id)) return { ...shown, checked: false, objects: [...objects, { id, label: "", box: rest.box }] };
  if (action === "object") return { ...shown, objects: objects.map((item) => (item.id === id ? { id, label: rest.label ?? item.label, box: rest.box ?? item.box } : item)) };
  if (action === "remove") return { ...shown, objects: objects.filter((item) => item.id !== id), relations: relations.filter((each) => each.subject !== id && each.object !== id) };
  if (action !== "relate") return shown;
  const said = { subject, predicate, object, holds, confidence: null };
  const at = relations.findIndex((each) => tripleOf(each) === tripleOf(said));
  return { ...shown, relations: at < 0 ? [...relations, said] : relations.with(at, said) };
}

const asShown = (stored) => edits.waiting.filter(({ body }) => body.key === stored.key).reduce((shown, { body }) => applied(shown, body), stored);

function change(edit, words, key = frame.key) {
  undoable.push(edits.add("/edit", { ...edit, key }, words));
}

function go(to) {
  endTyping();
  number = clamp(to, 0, folder.frames.length - 1);
  show();
}

function goToUnchecked() {
  const { frames } = folder;
  const later = frames.map((_, step) => (number + 1 + step) % frames.length);
  go(later.find((at) => !asShown(frames[at]).checked) ?? number);
}

function undo() {
  endTyping();
  const last = undoable.findLast((edit) => !edits.refused.some(({ body }) => body.edit === edit.body.edit) && (edit.isDone || edits.waiting.includes(edit)));
  if (!last) return;
  undoable.splice(undoable.indexOf(last), 1);
  edits.add("/undo", { of: last.body.edit }, `Took back: ${last.words}`);
  go(folder.frames.findIndex(({ key }) => key === last.body.key));
}

function relate(subject, predicate, object, holds) {
  change({ action: "relate", subject, predicate, object, holds }, `${nameOf(subject)} is ${holds ? "" : "not "}${predicate} ${nameOf(object)}`);
}

function confirmFrame() {
  endTyping();
  const seen = { objects: frame.objects.map(({ id }) => id), relations: frame.relations.map(({ subject, predicate, object }) => [subject, predicate, object]) };
  change({ action: "confirm", ...seen }, `${frame.name} is all right`);
  go(number + 1);
}

// Whatever has been typed acts first, and on the frame that it was typed on.
function endTyping() {
  digits?.flip();
  if (document.activeElement.matches("input")) document.activeElement.blur();
}

function show() {
  const next = asShown(folder.frames[number]);
  if (next.key !== frame?.key) {
    chosen = [];
    view = [0, 0, ...next.size];
    $("objects").replaceChildren();
    history.replaceState(null, "", `#${next.key}`);
  }
  frame = next;
  chosen = chosen.filter(numberOf);
  $("title").textContent = `${frame.name}: ${frame.checked ? "checked" : "not checked"}`;
  const done = folder.frames.filter((each) => asShown(each).checked).length;
  $("progress").textContent = `frame ${number + 1} of ${folder.frames.length}, ${done} checked`;
  $("advice").textContent = done === folder.frames.length || number === folder.frames.length - 1 ? folder.advice : "";
  showRelations();
  showObjects();
  // The number comes first, as a narrow list cuts off the end.
  const options = frame.objects.map((item) => [`${numberOf(item.id)} ${labelOf(item.id)}`, item.id]);
  offer($("subject"), options, 0);
  offer($("object"), options, 1);
  offer($("predicate"), folder.predicates.map((name) => [name, name]), 0);
  if (!window.onpointermove) showPicture(); // redrawing would lose the box that is being dragged
}

function offer(select, options, usual) {
  const before = options.findIndex(([, value]) => value === select.value);
  fill(select, options, (option) => new Option(...option));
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
    if (!edits.typing.has(field)) field.value = item.label;
  });
}

function objectRow(id) {
  const [field, { key }] = [make("input"), frame];
  field.oninput = () => {
    edits.typing.add(field);
    edits.show();
  };
  field.onblur = () => {
    const label = field.value.trim();
    if (edits.typing.delete(field)) change({ action: "object", id, label }, `Labelled ${label || "with nothing"}`, key);
  };
  field.addEventListener("keydown", (event) => event.key === "Enter" && field.blur());
  const remove = make("button", { textContent: "Remove", onclick: () => change({ action: "remove", id }, `Removed ${nameOf(id)}`, key) });
  return make("div", { className: "row", objectId: id }, make("span"), field, remove);
}

function showPicture() {
  const { key, size } = frame;
  const [width, height] = size;
  $("picture").setAttribute("viewBox", view.join(" "));
  for (const [name, value] of Object.entries({ href: `/image/${key}`, width, height })) if ($("frame").getAttribute(name) !== `${value}`) $("frame").setAttribute(name, value);
  $("picture").replaceChildren($("frame"));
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
      const moved = (box) => (box ? change({ action: "object", id: item.id, box: withinPicture(box, size) }, `Mended the box of ${nameOf(item.id)}`, key) : showPicture());
      corner.onpointerdown = (event) => drag(event, fixed, outline, moved);
      return corner;
    });
    $("picture").append(draw("g", { class: chosen.includes(item.id) ? "chosen" : "" }, outline, tag, ...corners));
  });
}

function addBox(drawn, key) {
  const box = drawn && withinPicture(drawn, frame.size);
  if (!box || box[2] <= box[0] || box[3] <= box[1]) return showPicture();
  const id = `object_${TAB}${edits.count}`;
  change({ action: "add", id, box }, "Added a box", key);
  [...$("objects").children].find((row) => row.objectId === id)?.children[1].focus({ preventScroll: true });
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

// A line flips once no further digit could name another, or another key is pressed.
function typeDigit(digit) {
  clearTimeout(digits?.timer);
  const text = (digits?.text ?? "") + digit;
  const line = frame.relations[Number(text) - 1];
  const flip = () => {
    clearTimeout(digits.timer);
    edits.typing.delete(digits);
    digits = null;
    if (line) relate(line.subject, line.predicate, line.object, !line.holds);
    else edits.show();
  };
  edits.typing.delete(digits);
  edits.typing.add((digits = { text, flip, timer: setTimeout(flip, NEXT_DIGIT_MS) }));
  if (10 * Number(text) > frame.relations.length) flip();
  else edits.show();
}

edits.onChange = show;
edits.onAnswer = ({ frame: stored, advice }, edit) => {
  edit.isDone = true;
  folder.advice = advice;
  folder.frames[folder.frames.findIndex(({ key }) => key === stored.key)] = stored;
};
$("picture").onpointerdown = (event) => {
  const { key } = frame;
  endTyping();
  drag(event, pointOf(event), $("picture").appendChild(draw("rect", { stroke: "#fff" })), (box) => addBox(box, key));
};
$("picture").onwheel = zoom;
$("previous").onclick = () => go(number - 1);
$("next").onclick = () => go(number + 1);
$("unchecked").onclick = goToUnchecked;
$("undo").onclick = undo;
$("confirm").onclick = confirmFrame;
$("add").onclick = () => relate($("subject").value, $("predicate").value, $("object").value, true);
window.onresize = () => frame && showPicture();
// After a click with the mouse, Enter still means "all right". On a button reached with Tab, it presses that.
document.addEventListener("click", (event) => event.detail && event.target.matches("button") && event.target.blur());
document.addEventListener("pointerdown", () => digits?.flip(), true);

document.onkeydown = (event) => {
  if (!frame || event.target.matches("input, select") || event.altKey || event.repeat) return;
  const [key, isCommand] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  const plainKeys = { u: undo, n: goToUnchecked, arrowleft: $("previous").onclick, arrowright: $("next").onclick };
  const keys = isCommand ? { z: undo } : event.target.matches("button") ? plainKeys : { ...plainKeys, enter: confirmFrame };
  if (!isCommand && /^\d$/.test(key)) return typeDigit(key);
  digits?.flip();
  if (key in keys) {
    event.preventDefault();
    keys[key]();
  } else if (!isCommand && key in SHORTCUTS && chosen.length === 2) {
    relate(chosen[0], SHORTCUTS[key], chosen[1], true);
  }
};

async function load() {
  try {
    folder = await request("/frames");
    go(folder.frames.findIndex(({ key }) => key === location.hash.slice(1)));
  } catch (error) {
    $("title").textContent = `Cannot load: ${error.message}.`;
    setTimeout(load, RETRY_MS);
  }
}

load();
