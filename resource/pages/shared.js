"use strict";
// What both pages use. Labels only ever reach a page through textContent and value, so they stay text.
const COLOURS = ["#ffc400", "#56beff", "#00dc96", "#ff82be", "#ff823c", "#bea0ff", "#c8f05a", "#5aebeb"];
const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

async function request(path, body) {
  let response;
  try {
    response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
  } catch {
    throw new Error("the program has stopped. Start it again on the same port, and go on here");
  }
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function report(text, failed) {
  $("status").textContent = text;
  $("status").className = failed ? "failed" : "";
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

function pointOf(event) {
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform($("picture").getScreenCTM().inverse());
  return [point.x, point.y];
}

// Calls `done` with the box from the fixed corner to the pointer, or with null after a mere click.
function drag(event, [fixedX, fixedY], outline, done) {
  event.stopPropagation();
  document.activeElement.blur(); // which saves what was being typed
  let box = null;
  window.onpointermove = (move) => {
    const [x, y] = pointOf(move);
    box = [Math.min(x, fixedX), Math.min(y, fixedY), Math.max(x, fixedX), Math.max(y, fixedY)];
    for (const [name, value] of Object.entries(shapeOf(box))) outline.setAttribute(name, value);
  };
  window.onpointerup = () => {
    window.onpointermove = window.onpointerup = null;
    done(box && Math.min(box[2] - box[0], box[3] - box[1]) >= 4 ? box : null);
  };
}
