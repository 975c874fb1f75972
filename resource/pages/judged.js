"use strict";
// The user's own verdicts live in the buttons until they are saved as a sheet.
let isUnsaved = false;
const marks = () => [...document.querySelectorAll('.goal [aria-pressed="true"]')];
const large = document.getElementById("large");

function save() {
  // A spreadsheet would run a cell that begins like a formula.
  const cell = (text) => `"${text.replace(/^(?=[=+@-])/, "'").replaceAll('"', '""')}"`;
  const rows = marks().map((mark) => [mark.closest(".goal").dataset.source, mark.closest(".goal").dataset.goal, mark.value].map(cell).join());
  const sheet = new Blob([["source,goal,verdict", ...rows, ""].join("\r\n")], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(sheet), download: "verdicts.csv" }).click();
  isUnsaved = false;
  document.getElementById("marked").textContent = `${rows.length} saved. Judge again with --verdicts verdicts.csv, and they count.`;
}

document.onclick = ({ target }) => {
  if (large.open) large.close();
  else if (target.matches("figure img")) {
    large.firstChild.src = target.src;
    large.showModal();
  } else if (target.id === "save") save();
  else if (target.matches(".goal button")) {
    const wasPressed = target.ariaPressed === "true";
    for (const button of target.parentNode.children) button.ariaPressed = button === target && !wasPressed;
    isUnsaved = true;
    document.getElementById("marked").textContent = `${marks().length} marked, and not saved yet.`;
  }
};
window.onbeforeunload = () => (isUnsaved ? true : undefined);
