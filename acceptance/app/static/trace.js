// Blind tracing: one click for each landmark, and then the next film.
import { ask, find, inWords, pageData } from "./api.js";
import { Editor } from "./editor.js";
import { isShortcut, ORANGE, prefetch } from "./viewer.js";

/** @typedef {import("./viewer.js").Film} Film */
/** @typedef {{film: Film, next: Film | null, unit: string, left: number, revision: number, locked: boolean, amending: boolean, points: import("./editor.js").Points}} Task */
/** @typedef {{name: string, title: string, words: string, place: [number, number]}} Landmark */

/** @type {{who: number, task: Task, landmarks: Landmark[]}} */
const { who, task: first, landmarks } = pageData();
const editor = new Editor();
const average = Object.assign(new Image(), { src: "/average.png", onload: () => choose(current) });
let url = "";
/** @type {Landmark | undefined} What the next click places. */
let current;

const unplaced = () => landmarks.find(({ name }) => !(name in editor.points));

/** @param {Landmark | undefined} landmark */
function choose(landmark) {
  current = landmark;
  find("#title").textContent = landmark?.title ?? "All placed";
  find("#words").textContent =
    landmark?.words ?? "Drag any point that needs it, and then lock the tracing.";
  for (const { name } of landmarks) {
    const button = find(`[data-landmark="${name}"]`);
    button.ariaCurrent = String(name === landmark?.name);
    button.dataset.state = editor.points[name] ? "placed" : name in editor.points ? "unseen" : "";
  }
  drawAtlas();
}

function drawAtlas() {
  /** @type {HTMLCanvasElement} */
  const canvas = find("#atlas");
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [x, y] = current?.place ?? [average.width / 2, average.height / 2];
  const scale = current ? 1.3 : 0.6;
  pen.reset();
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.drawImage(
    average,
    -(x + 0.5) * scale,
    -(y + 0.5) * scale,
    average.width * scale,
    average.height * scale,
  );
  if (current)
    Object.assign(pen, { strokeStyle: ORANGE, lineWidth: 3 }).stroke(
      new Path2D("M-22 0h14m16 0h14M0-22v14m0 16v14"),
    );
}

/** @param {Task | null} task */
async function begin(task) {
  if (!task) return location.assign("/trace");
  url = `/trace/${who}/${task.film.id}`;
  editor.open(url, task.points, task.revision);
  find("#where").textContent = `${task.film.name} · ${task.unit}, ${task.left} to go`;
  editor.frozen = task.locked && !task.amending;
  find("#unlocked").hidden = true;
  find("#amending").hidden = !task.amending;
  find("#reopened").hidden = !task.locked || task.amending;
  choose(unplaced());
  try {
    await editor.viewer.show(task.film);
  } catch (error) {
    find("#title").textContent = "No picture";
    find("#words").textContent = inWords(error);
  }
  find("main").dataset.film = String(task.film.id);
  if (task.next) prefetch(task.next);
}

/** @param {number} by */
function step(by) {
  const from = current ? landmarks.indexOf(current) : by > 0 ? -1 : 0;
  select(landmarks[(from + by + landmarks.length) % landmarks.length]);
}

/** @param {Landmark} landmark */
function select(landmark) {
  editor.selected = landmark.name;
  editor.draw();
  choose(landmark);
}

/**
 * A dialog that stays open, with the error in it, until its request has succeeded.
 * @param {string} selector
 * @param {string} opener
 * @param {(choice: string, form: HTMLFormElement) => Promise<any>} send
 */
function dialogFor(selector, opener, send) {
  /** @type {HTMLDialogElement} */
  const dialog = find(selector);
  /** @type {HTMLFormElement} */
  const form = find("form", dialog);
  find(opener).addEventListener("click", () => {
    form.reset();
    find("#odd").hidden = true;
    find(".problem", dialog).textContent = "";
    dialog.showModal();
  });
  let busy = false;
  form.addEventListener("submit", async (event) => {
    const choice = /** @type {HTMLButtonElement} */ (event.submitter).value;
    if (choice === "back") return;
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      if (!(await editor.saver.flush())) throw new Error("The last change is not saved yet.");
      const answer = await send(choice, form);
      find("#odd").hidden = !answer.odd;
      if (!answer.odd) {
        dialog.close();
        await begin(answer.task);
      }
    } catch (error) {
      find(".problem", dialog).textContent = inWords(error);
    }
    busy = false;
  });
}

find("#unlock").addEventListener("click", () => {
  editor.frozen = false;
  [find("#reopened").hidden, find("#unlocked").hidden] = [true, false];
});
dialogFor("#locking", "#lock", (choice, form) =>
  ask(`${url}/lock`, {
    revision: editor.revision,
    seen_elsewhere: choice === "seen",
    despite_shape: new FormData(form).has("despite"),
  }),
);
dialogFor("#skipping", "#skip", (_, form) =>
  ask(`${url}/skip`, { reason: new FormData(form).get("reason") }),
);
/** @param {import("./viewer.js").Point} at */
editor.viewer.onClick = (at) => current && editor.set(current.name, at);
editor.onChange = () => choose(unplaced());
find("#unseen").addEventListener("click", () => current && editor.set(current.name, null));
for (const landmark of landmarks)
  find(`[data-landmark="${landmark.name}"]`).addEventListener("click", () => select(landmark));

/** @type {Record<string, () => void>} */
const KEYS = {
  n: () => step(1),
  p: () => step(-1),
  x: () => find("#unseen").click(),
  k: () => find("#skip").click(),
  Enter: () => find("#lock").click(),
};
addEventListener("keydown", (event) => {
  const onAControl =
    event.key === "Enter" && document.activeElement?.matches("a, summary, button:focus-visible");
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!isShortcut(event) || event.ctrlKey || event.metaKey || onAControl || !action) return;
  event.preventDefault();
  action();
});
// After a click on a button, Enter should lock the tracing and not press that button again.
addEventListener(
  "click",
  (event) => event.detail && /** @type {HTMLElement} */ (event.target).closest("button")?.blur(),
);

begin(first);
