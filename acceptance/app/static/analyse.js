// One film's analysis. The server works out the values again after each correction.
import { find, pageData } from "./api.js";
import { Editor } from "./editor.js";
import { distance } from "./viewer.js";

const data = pageData();
const editor = new Editor();
/** @type {HTMLButtonElement} */
const restore = find("#restore");

/** @param {HTMLTableRowElement} row @param {string} text @param {string} [below] */
function addCell(row, text, below) {
  const cell = row.insertCell();
  cell.textContent = text;
  if (below && below !== "-") cell.appendChild(document.createElement("small")).textContent = below;
}

/**
 * @param {{rows: string[][], lines: import("./viewer.js").Point[][], remarks: string[],
 *   scale: string, notes: string, unsure: string[]}} figures
 */
function show({ rows, lines, remarks, scale, notes, unsure }) {
  /** @type {HTMLTableSectionElement} */
  const body = find(".figures tbody");
  body.replaceChildren();
  for (const [name, value, uncertainty, norms, , inDeviations, reading] of rows) {
    const row = body.insertRow();
    addCell(row, name, reading);
    addCell(row, value, uncertainty);
    for (const text of [norms, inDeviations]) addCell(row, text.replaceAll("; ", "\n"));
  }
  find("#scale").textContent = scale;
  find("#remarks").textContent = remarks.join(" ");
  find("#notes").textContent = notes;
  [editor.viewer.lines, editor.unsure] = [lines, unsure];
  editor.draw();
  offerRestoring();
}

function offerRestoring() {
  const name = editor.selected;
  restore.disabled = !name || String(editor.points[name]) === String(data.found[name]);
}

/** @param {import("./viewer.js").Point} at */
editor.viewer.onClick = (at) => {
  const [nearest] = [...editor.viewer.marks].sort(
    (a, b) => distance(a.at, at) - distance(b.at, at),
  );
  editor.selected = nearest?.name ?? "";
  editor.draw();
  offerRestoring();
};
restore.addEventListener("click", () => editor.set(editor.selected, data.found[editor.selected]));
editor.onChange = offerRestoring;
editor.onSaved = show;
editor.open(
  `/analyse/${data.film.id}?analysis=${encodeURIComponent(data.analysis)}`,
  data.points,
  data.revision,
);
editor.rememberAs(`analysis of ${data.film.url}`);
show(data);
await editor.viewer.show(data.film);
editor.viewer.fit(editor.viewer.marks.map(({ at }) => at));
