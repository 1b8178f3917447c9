// A film's points, with dragging, nudging, undo and saving.
import { ask, find, Saver } from "./api.js";
import { BLUE, isShortcut, ORANGE, Viewer } from "./viewer.js";

/** @typedef {import("./viewer.js").Point} Point */
/** @typedef {Record<string, Point | null>} Points null is "cannot see". */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const MOST_REMEMBERED = 200;

export class Editor {
  viewer = new Viewer();
  saver = new Saver();
  /** @type {Points} */
  points = {};
  revision = 0;
  /** Nothing can be changed. */
  frozen = false;
  /** The point that the arrows move. */
  selected = "";
  /** @type {string[]} The points whose labels get a question mark. */
  unsure = [];
  /** @type {(name: string) => void} Called with the landmark that changed. */
  onChange = () => {};
  /** @type {(answer: any) => void} */
  onSaved = () => {};

  #url = "";
  /** @type {[string, Points][]} */
  #done = [];
  /** @type {[string, Points][]} */
  #undone = [];

  constructor() {
    this.viewer.onDrag = (name, at, ended) =>
      ended ? this.set(name, at) : this.draw({ ...this.points, [name]: at });
    // Such a link leads to what the server has, so that must be everything.
    for (const link of document.querySelectorAll("a[data-saves]"))
      link.addEventListener("click", async (event) => {
        event.preventDefault();
        if (await this.saver.flush()) location.assign(link.getAttribute("href") ?? "");
      });
    find("#undo").addEventListener("click", () => this.#step(this.#done, this.#undone));
    find("#redo").addEventListener("click", () => this.#step(this.#undone, this.#done));
    addEventListener("keydown", (event) => isShortcut(event) && this.#key(event));
  }

  /** @param {string} url @param {Points} points @param {number} revision */
  open(url, points, revision) {
    [this.#url, this.points, this.revision, this.selected] = [url, points, revision, ""];
    [this.#done, this.#undone] = [[], []];
    this.draw();
  }

  /** Keep undo and redo when the tab opens these points again. @param {string} key */
  rememberAs(key) {
    const [points, done, undone] = JSON.parse(sessionStorage.getItem(key) ?? "[]");
    if (JSON.stringify(points) === JSON.stringify(this.points))
      [this.#done, this.#undone] = [done, undone];
    addEventListener("pagehide", () => {
      const steps = [this.#done, this.#undone].map((stack) => stack.slice(-MOST_REMEMBERED));
      sessionStorage.setItem(key, JSON.stringify([this.points, ...steps]));
    });
  }

  /** @param {string} name @param {Point | null} at */
  set(name, at) {
    if (this.frozen) return this.draw();
    this.#done.push([name, this.points]);
    this.#undone = [];
    this.#become(name, { ...this.points, [name]: at });
  }

  draw(points = this.points) {
    const label = (/** @type {string} */ name) => (this.unsure.includes(name) ? `${name}?` : name);
    this.viewer.marks = Object.entries(points).flatMap(([name, at]) =>
      at ? [{ at, name, label: label(name), colour: name === this.selected ? ORANGE : BLUE }] : [],
    );
    this.viewer.draw();
  }

  /** @param {string} name @param {Points} points */
  #become(name, points) {
    [this.selected, this.points] = [name, points];
    this.saver.add(async () => {
      const answer = await ask(this.#url, { revision: this.revision, points });
      this.revision = answer.revision;
      this.onSaved(answer);
    });
    this.draw();
    this.onChange(name);
  }

  /** @param {[string, Points][]} from @param {[string, Points][]} to */
  #step(from, to) {
    const [name, points] = from.pop() ?? [];
    if (!name || !points) return;
    to.push([name, this.points]);
    this.#become(name, points);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const [key, at] = [event.key.toLowerCase(), this.points[this.selected]];
    if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y")) {
      find(key === "y" || event.shiftKey ? "#redo" : "#undo").click();
    } else if (event.key in ARROWS && at) {
      // One stored pixel, in the direction that the arrow has on the screen.
      const [[x, y], [right, down]] = [this.viewer.toScreen(at), ARROWS[event.key]];
      const way = this.viewer.toFilm([x + right, y + down]).map((value, axis) => value - at[axis]);
      const step = (event.shiftKey ? 5 : 1) / Math.hypot(...way);
      this.set(this.selected, this.viewer.inside([at[0] + step * way[0], at[1] + step * way[1]]));
    } else return;
    event.preventDefault();
  }
}
