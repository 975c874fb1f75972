"use strict";
// The page asks for the next view only when it has drawn the last, so a slow browser skips frames and slows nothing.
const POLL_MS = 80;
const GOAL_MS = 300;
const OFFER_SIDE = 84;
let view = null; // what is drawn, with its picture as `jpeg`
let latest = null; // what the server last said, which is newer while the picture is held still
let chosen = null; // a thing or a drawn box, with the picture on which it was chosen
let wasPlaying = false; // before the choice stopped a recording
let isPaused = false;
let isSeeking = false;
let goalTimer = null;

const isPlayWaiting = () => edits.waiting.some(({ path }) => path === "/play");
const isFrozen = () => chosen || window.onpointermove || (isPaused && !view.duration);
const colourOf = (name) => COLOURS[[...name].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % COLOURS.length];
const play = (body, words) => edits.add("/play", body, words);

async function poll() {
  try {
    latest = await request(`/view/${view?.frame ?? 0}`);
    if (latest.jpeg) await make("img", { src: latest.jpeg }).decode();
    if (!view || !isFrozen()) showView({ jpeg: view?.jpeg, ...latest });
    showPanel();
  } catch (error) {
    $("notice").textContent = `No picture: ${error.message}.`;
  }
  setTimeout(poll, POLL_MS);
}

function showView(next) {
  if (next.jpeg && next.jpeg !== view?.jpeg) {
    for (const [name, value] of Object.entries({ href: next.jpeg, width: next.size[0], height: next.size[1] })) $("frame").setAttribute(name, value);
    $("picture").setAttribute("viewBox", `0 0 ${next.size.join(" ")}`);
  }
  view = { ...next, objects: edits.waiting.reduce(corrected, next.objects) };
  showBoxes();
}

// What a correction does to the boxes, so that it shows before the server has answered, and on a picture held still.
function corrected(objects, { path, body }) {
  const isOther = (item) => (body.instead ? item.name !== body.instead : `${item.box}` !== `${body.box}`);
  if (path === "/reject") return objects.filter(isOther);
  return path === "/show" ? [...objects.filter(isOther), { label: body.label, box: body.box, isWaiting: true }] : objects;
}

function showBoxes() {
  const placeTag = tagPlacer(view.size, screenPixel());
  const groups = view.objects.map((item) => {
    const colour = item.name ? colourOf(item.name) : "#ddd";
    const outline = draw("rect", { ...shapeOf(item.box), stroke: colour });
    if (!item.label) return draw("g", { class: "unnamed" }, outline);
    const kind = item.isWaiting || item.sight === "in view" ? "" : item.name ? "remembered" : "tentative";
    const text = item.name ? `${item.name} ${item.note}`.trim() : `${item.label}${item.isWaiting ? "" : "?"}`;
    return draw("g", { class: kind }, outline, Object.assign(placeTag(item.box, text, colour), { item }));
  });
  $("boxes").replaceChildren(...groups);
}

function showPanel() {
  $("notice").textContent = latest.notice;
  $("kept").textContent = latest.kept;
  if ($("goal").isUntouched !== false) $("goal").value = latest.goal;
  fill($("facts"), latest.facts, (text) => make("li", { textContent: text }));
  fill($("events"), latest.events, (text) => make("li", { textContent: text }));
  const added = edits.waiting.filter(({ body }) => body.add).map(({ body }) => ({ label: body.add, state: "looking…" }));
  const labels = [...latest.labels.filter(({ label }) => !edits.waiting.some(({ body }) => body.remove === label)), ...added];
  fill($("labels"), labels, ({ label, state }) => {
    const onclick = () => edits.add("/labels", { remove: label }, `No longer looking for ${label}`);
    const remove = make("button", { textContent: "×", title: `Stop looking for ${label}`, onclick });
    return make("span", { className: state ? "missing" : "" }, state ? `${label} (${state})` : label, remove);
  });
  showOffers();
  const corrections = latest.corrections.filter(({ key }) => !edits.waiting.some(({ body }) => body.key === key));
  fill($("corrections"), corrections, ({ key, label, rejected }) => {
    const words = `${rejected ? "no" : "a"} ${label}`;
    const undo = make("button", { textContent: "Undo", onclick: () => edits.add("/undo", { key }, `Took back that it is ${words}`) });
    return make("li", { className: "row" }, make("img", { src: `/correction/${key}`, alt: "" }), make("b", { textContent: `This is ${words}` }), undo);
  });
  $("seek").hidden = !latest.duration;
  $("seek").max = latest.duration;
  if (!isSeeking && !isPlayWaiting()) $("seek").value = latest.seconds;
  $("position").textContent = latest.duration ? `${latest.seconds.toFixed(1)} of ${latest.duration.toFixed(1)} s` : "";
  if (latest.duration && !isPlayWaiting()) isPaused = latest.paused;
  $("pause").textContent = isPaused ? "Play" : "Pause";
}

// They hold still under the pointer, so that the one that is clicked is the one that was seen.
function showOffers() {
  if ($("offers").matches(":hover") && $("offers").children.length) return;
  const { jpeg, size, offers } = view;
  const open = [...new Set(offers.map(({ label }) => label))].filter((label) => !edits.waiting.some(({ body }) => body.label === label));
  const cropOf = ({ label, box }) => {
    const [x0, y0, x1, y1] = box;
    const side = 1.3 * Math.max(x1 - x0, y1 - y0);
    const crop = draw("svg", { width: OFFER_SIDE, height: OFFER_SIDE, viewBox: `${(x0 + x1 - side) / 2} ${(y0 + y1 - side) / 2} ${side} ${side}` });
    crop.append(draw("image", { href: jpeg, width: size[0], height: size[1] }), draw("rect", shapeOf(box)));
    const onclick = () => {
      $("offers").replaceChildren();
      correct("/show", { jpeg, box, label }, `Following it as ${label}`);
    };
    return make("button", { title: `This is the ${label}`, onclick }, crop);
  };
  fill($("offers"), open.map((label) => [label, view.frame]), ([label]) =>
    make("div", {}, make("p", { textContent: `Is one of these the ${label}?` }), ...offers.filter((each) => each.label === label).map(cropOf)));
}

// A recording stops with its picture, and goes on once the choice is made.
function holdStill() {
  if (!view.duration || isPaused) return;
  wasPlaying = isPaused = true;
  play({ paused: true }, "Paused");
}

function choose(item) {
  chosen = item && { ...item, jpeg: view.jpeg };
  $("chosen").hidden = !item;
  for (const [name, value] of Object.entries(shapeOf(item?.box ?? [0, 0, 0, 0]))) $("drawn").setAttribute(name, value);
  if (!item) {
    if (wasPlaying) play({ paused: (wasPlaying = isPaused = false) }, edits.waiting.at(-1)?.words ?? "Playing");
    return;
  }
  $("chosen-title").textContent = item.name ?? (item.label ? `Is this a ${item.label}?` : "What is this?");
  $("name").textContent = item.name ? "Rename" : item.label ? "Confirm" : "Follow it";
  $("reject").textContent = `It is no ${item.label ?? ""}`;
  $("reject").hidden = !item.label;
  $("chosen-label").value = item.label ?? "";
  $("chosen-label").focus();
  $("chosen-label").select();
}

function correct(path, body, words) {
  view.objects = corrected(view.objects, edits.add(path, body, words));
  choose(null);
  showBoxes();
}

function smallestAt([x, y]) {
  const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  const hits = view.objects.filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
  return hits.sort((first, second) => area(first) - area(second))[0];
}

async function askGoal() {
  const goal = $("goal").value.trim();
  const answer = goal ? await request("/truth", { goal }).catch((error) => ({ why: error.message })) : {};
  if (goal === $("goal").value.trim()) {
    $("truth").textContent = $("truth").className = answer.truth ?? "";
    $("why").textContent = answer.why ?? "";
  }
  setTimeout(askGoal, GOAL_MS);
}

edits.onChange = () => view && showPanel();
edits.onAnswer = (answer) => Object.assign(latest, answer);
$("picture").onpointerdown = (event) => {
  if (!view?.jpeg || event.button) return;
  const [start, tagged] = [pointOf(event), event.target.item];
  holdStill();
  drag(event, start, $("drawn"), (box) => choose(box ? { box: withinPicture(box, view.size) } : (tagged ?? smallestAt(start))));
};
$("picture").onmousedown = (event) => event.preventDefault(); // or the click would take the focus from the label
$("chosen").onsubmit = (event) => {
  event.preventDefault();
  const [label, { jpeg, box, name, sight }] = [$("chosen-label").value.trim(), chosen];
  if (name && sight !== "in view") $("chosen-title").textContent = `${name} is not in view, so it cannot be shown here`;
  else if (label) correct("/show", { jpeg, box, label, instead: name }, `Following it as ${label}`);
};
$("reject").onclick = () => {
  const { jpeg, box, label, name } = chosen;
  correct("/reject", name ? { instead: name } : { jpeg, box, label }, `It is no ${label}`);
};
$("cancel").onclick = () => choose(null);
$("add").onsubmit = (event) => {
  event.preventDefault();
  const add = $("label").value.trim();
  $("label").value = "";
  if (add) edits.add("/labels", { add }, `Looking for ${add}`);
};
$("goal").oninput = () => {
  $("goal").isUntouched = false;
  edits.typing.add($("goal"));
  edits.show();
  clearTimeout(goalTimer);
  goalTimer = setTimeout(() => edits.typing.delete($("goal")) && edits.add("/goal", { goal: $("goal").value }, "The goal is set"), GOAL_MS);
};
$("pause").onclick = () => {
  [isPaused, wasPlaying] = [!isPaused, false];
  if (view?.duration) play({ paused: isPaused }, isPaused ? "Paused" : "Playing");
};
$("seek").oninput = () => (isSeeking = true);
$("seek").onchange = () => {
  play({ seconds: Number($("seek").value) }, `Wound to ${$("seek").value} s`);
  isSeeking = false;
};
document.addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
window.onresize = () => view && showBoxes();

poll();
askGoal();
