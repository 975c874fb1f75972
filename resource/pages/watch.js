"use strict";
// The page asks for the next view only when it has drawn the last, so a slow browser skips frames and slows nothing.
const POLL_MS = 80;
const GOAL_MS = 300;
let view = null;
let chosen = null; // an object, a tentative one or a drawn box, with the frame on which it was chosen
let isPaused = false;
let isSeeking = false;

const isFrozen = () => chosen || window.onpointermove || (isPaused && !view.duration);
const colourOf = (name) => COLOURS[[...name].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % COLOURS.length];

async function act(path, body, done = "") {
  try {
    await request(path, body);
    report(done, false);
    return true;
  } catch (error) {
    report(`Not done: ${error.message}.`, true);
    return false;
  }
}

async function poll() {
  try {
    const next = await request(`/view/${view?.frame ?? 0}`);
    if (next.frame && next.frame !== view?.frame && !(view && isFrozen())) {
      const picture = make("img", { src: URL.createObjectURL(await (await fetch(`/picture/${next.frame}`)).blob()) });
      await picture.decode();
      if (!(view && isFrozen())) showFrame(next, picture.src);
    } else if (!view || !isFrozen()) {
      view = next;
      showBoxes();
    }
    showPanel(next);
  } catch (error) {
    $("notice").textContent = `No picture: ${error.message}.`;
  }
  setTimeout(poll, POLL_MS);
}

function showFrame(next, address) {
  URL.revokeObjectURL($("frame").getAttribute("href"));
  for (const [name, value] of Object.entries({ href: address, width: next.size[0], height: next.size[1] })) $("frame").setAttribute(name, value);
  $("picture").setAttribute("viewBox", `0 0 ${next.size.join(" ")}`);
  view = next;
  showBoxes();
}

function showBoxes() {
  const placeTag = tagPlacer(view.size, screenPixel());
  const groups = view.objects.map((item) => {
    const colour = item.name ? colourOf(item.name) : "#ddd";
    const kind = !item.name ? "tentative" : item.sight === "in view" ? "" : "remembered";
    const text = item.name ? `${item.name} ${item.note}`.trim() : `${item.label}?`;
    const tag = placeTag(item.box, text, colour);
    tag.onpointerdown = (event) => {
      event.stopPropagation();
      choose(item);
    };
    return draw("g", { class: kind }, draw("rect", { ...shapeOf(item.box), stroke: colour }), tag);
  });
  $("boxes").replaceChildren(...groups);
}

// A list is redrawn only when it changes, or a click on it would be lost.
function fill(list, items, row) {
  if (list.shown !== (list.shown = JSON.stringify(items))) list.replaceChildren(...items.map(row));
}

function showPanel(next) {
  $("notice").textContent = next.notice;
  $("kept").textContent = next.kept;
  fill($("facts"), next.facts, (text) => make("li", { textContent: text }));
  fill($("events"), next.events, (text) => make("li", { textContent: text }));
  fill($("labels"), next.labels, ({ label, found }) =>
    make("button", {
      textContent: `${label}${found ? "" : " (not found)"} ×`,
      className: found ? "" : "missing",
      title: "Stop looking for it",
      onclick: () => act("/labels", { remove: label }),
    }));
  $("seek").hidden = !next.duration;
  $("seek").max = next.duration;
  if (!isSeeking) $("seek").value = next.seconds;
  $("position").textContent = next.duration ? `${next.seconds.toFixed(1)} of ${next.duration.toFixed(1)} s` : "";
  if (next.duration) isPaused = next.paused;
  $("pause").textContent = isPaused ? "Play" : "Pause";
}

function choose(item) {
  chosen = item && { ...item, frame: view.frame };
  $("chosen").hidden = !item;
  for (const [name, value] of Object.entries(shapeOf(item?.box ?? [0, 0, 0, 0]))) $("drawn").setAttribute(name, value);
  if (!item) return;
  $("chosen-title").textContent = item.name ?? (item.label ? `Is this a ${item.label}?` : "A new object");
  $("name").textContent = item.name ? "Rename" : item.label ? "Confirm" : "Follow it";
  $("reject").textContent = `It is no ${item.label}`;
  $("reject").hidden = !item.name;
  $("chosen-label").value = item.label ?? "";
  $("chosen-label").focus();
  $("chosen-label").select();
}

// A slow answer must not close what the user has chosen since.
async function actOnChosen(...details) {
  const item = chosen;
  if ((await act(...details)) && chosen === item) choose(null);
}

function smallestAt([x, y]) {
  const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  const hits = view.objects.filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
  return hits.sort((first, second) => area(first) - area(second))[0];
}

async function askGoal() {
  const goal = $("goal").value.trim();
  const answer = goal ? await request("/goal", { goal }).catch((error) => ({ why: error.message })) : {};
  $("truth").textContent = $("truth").className = answer.truth ?? "";
  $("why").textContent = answer.why ?? "";
  setTimeout(askGoal, GOAL_MS);
}

$("picture").onpointerdown = (event) => {
  const start = pointOf(event);
  if (view?.frame) drag(event, start, $("drawn"), (box) => choose(box ? { box } : smallestAt(start)));
};
$("picture").onmousedown = (event) => event.preventDefault(); // or the click would take the focus from the label
$("chosen").onsubmit = async (event) => {
  event.preventDefault();
  const [label, { frame, box, name, sight }] = [$("chosen-label").value.trim(), chosen];
  if (name && sight !== "in view") return report(`${name} is not in view, so it cannot be shown here.`, true);
  await actOnChosen("/show", { frame, box, label, instead: name }, `Following it as ${label}.`);
};
$("reject").onclick = () => actOnChosen("/reject", { name: chosen.name }, `${chosen.name} is gone.`);
$("cancel").onclick = () => choose(null);
$("add").onsubmit = async (event) => {
  event.preventDefault();
  const add = $("label").value;
  report("Getting ready to look. The first time, that downloads a model.", false);
  if ((await act("/labels", { add })) && $("label").value === add) $("label").value = "";
};
$("pause").onclick = () => (view?.duration ? act("/play", { paused: !isPaused }) : (isPaused = !isPaused));
$("seek").oninput = () => (isSeeking = true);
$("seek").onchange = async () => {
  await act("/play", { seconds: Number($("seek").value) });
  isSeeking = false;
};
document.addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
window.onresize = () => view && showBoxes();

poll();
askGoal();
