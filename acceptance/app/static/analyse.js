// One film's analysis. The server works out the values again after each correction.
import { find, pageData } from "./api.js";
import { Editor } from "./editor.js";
import { distance } from "./viewer.js";

const data = pageData();
const editor = new Editor();

/**
 * @param {{rows: string[][], lines: import("./viewer.js").Point[][], remarks: string[],
 *   scale: string}} figures
 */
function show({ rows, lines, remarks, scale }) {
  /** @type {HTMLTableSectionElement} */
  const body = find(".figures tbody");
  body.replaceChildren();
  for (const cells of rows) {
    const row = body.insertRow();
    for (const text of cells) row.insertCell().textContent = text;
  }
  find("#scale").textContent = scale;
  find("#remarks").textContent = remarks.join(" ");
  editor.viewer.lines = lines;
  editor.viewer.draw();
}

/** @param {import("./viewer.js").Point} at */
editor.viewer.onClick = (at) => {
  const [nearest] = [...editor.viewer.marks].sort(
    (a, b) => distance(a.at, at) - distance(b.at, at),
  );
  editor.selected = nearest?.name ?? "";
  editor.draw();
};
editor.onSaved = show;
editor.open(
  `/analyse/${data.film.id}?analysis=${encodeURIComponent(data.analysis)}`,
  data.points,
  data.revision,
);
show(data);
await editor.viewer.show(data.film);
editor.viewer.fit(editor.viewer.marks.map(({ at }) => at));
