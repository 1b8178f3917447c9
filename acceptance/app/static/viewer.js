// Shows a film upright and in true shape. Points are [x, y] in its stored pixels, where a whole
// number is a pixel's centre.
import { find } from "./api.js";

/** @typedef {[number, number]} Point */
/**
 * @typedef {object} Film
 * @property {number} id
 * @property {string} name
 * @property {string} url
 * @property {number} width
 * @property {number} height
 * @property {number} aspect A pixel's height over its width.
 * @property {number} quarterTurns Those that stand it upright, anticlockwise.
 * @property {boolean} facesLeft
 */
/** @typedef {{at: Point, colour: string, label?: string, cross?: boolean, name?: string}} Mark */

export const BLUE = "#56b4e9";
export const ORANGE = "#e69f00";
const [DRAG_PX, GRAB_PX, LOUPE_PX, LOUPE_ZOOM, PAN_PX] = [4, 12, 180, 3, 80];

/** @type {Map<string, Promise<HTMLImageElement>>} */
const pictures = new Map();

/** Starts to fetch and decode a film. Only the last few are kept. @param {Film} film */
export function prefetch({ url }) {
  const image = Object.assign(new Image(), { alt: "The film" });
  const loaded = pictures.get(url) ?? ((image.src = url), image.decode().then(() => image));
  loaded.catch(() => pictures.delete(url));
  pictures.set(url, loaded);
  if (pictures.size > 3) pictures.delete([...pictures.keys()][0]);
  return loaded;
}

/** Whether a key press is for the film, and not for a field or a dialog. @param {KeyboardEvent} event */
export const isShortcut = (event) =>
  !(/** @type {Element} */ (event.target).closest("input, select, dialog"));

const DOUBLE_CLICK_MS = 500;
/** @type {{time: number, at: Point}} Anywhere on the page, since a dialog may close over the film. */
let lastRelease = { time: -Infinity, at: [0, 0] };
addEventListener("pointerup", ({ timeStamp, clientX, clientY }) => {
  lastRelease = { time: timeStamp, at: [clientX, clientY] };
});

export class Viewer {
  /** @type {Mark[]} Those with a name can be dragged. */
  marks = [];
  /** @type {Point[][]} */
  lines = [];
  /** @type {(at: Point) => void} */
  onClick = () => {};
  /** @type {(name: string, at: Point, ended: boolean) => void} */
  onDrag = () => {};

  #box = find(".viewer");
  /** @type {HTMLCanvasElement} */
  #canvas = find(".marks");
  #image = new Image();
  /** @type {Film | null} */
  #film = null;
  /** From stored pixels to CSS pixels within the box. */
  #matrix = new DOMMatrix();
  #switches = { loupe: false, invert: false, sharpen: false };
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  /** @type {{start: Point, moved: boolean, again: boolean, name?: string, grip: Point} | null} */
  #gesture = null;
  #drawing = false;
  #untouched = true;

  constructor() {
    const box = this.#box;
    box.addEventListener("pointerdown", (event) => this.#press(event));
    box.addEventListener("pointermove", (event) => this.#move(event));
    box.addEventListener("pointerup", (event) => this.#release(event));
    box.addEventListener("pointercancel", (event) => this.#release(event));
    box.addEventListener("pointerleave", () => (find(".loupe").hidden = true));
    box.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), this.#within(event));
      },
      { passive: false },
    );
    new ResizeObserver(() => (this.#untouched ? this.fit() : this.draw())).observe(box);
    const tools = find(".tools");
    tools.addEventListener("input", () => this.draw());
    tools.addEventListener("change", ({ target }) => /** @type {HTMLElement} */ (target).blur());
    tools.addEventListener("click", ({ target }) =>
      this.#use(/** @type {HTMLElement} */ (target).dataset.view),
    );
    addEventListener(
      "keydown",
      (event) =>
        isShortcut(event) && !event.ctrlKey && !event.metaKey && this.#key(event.key.toLowerCase()),
    );
  }

  /** @param {Film} film */
  async show(film) {
    // No click may land on one film while another is shown.
    this.#film = null;
    this.#image.remove();
    this.#image = await prefetch(film).catch(() => {
      throw new Error(
        `${film.name} cannot be shown. If its folder has moved, choose it again under Films.`,
      );
    });
    Object.assign(this.#image.style, { width: `${film.width}px`, height: `${film.height}px` });
    this.#box.prepend(this.#image);
    this.#film = film;
    this.#matrix = new DOMMatrix()
      .scale(film.facesLeft ? -1 : 1, 1)
      .rotate(-90 * film.quarterTurns)
      .scale(1, film.aspect);
    this.fit();
  }

  /** @param {Point} at @returns {Point} */
  toScreen([x, y]) {
    const point = this.#matrix.transformPoint({ x, y });
    return [point.x, point.y];
  }

  /** @param {Point} at @returns {Point} */
  toFilm([x, y]) {
    const point = this.#matrix.inverse().transformPoint({ x, y });
    return [point.x, point.y];
  }

  /** The nearest point that is on the film, to a hundredth of a pixel. @param {Point} at @returns {Point} */
  inside([x, y]) {
    /** @param {number} value @param {number} size */
    const clamp = (value, size = 1) =>
      Math.round(100 * Math.min(Math.max(value, -0.5), size - 0.5)) / 100;
    return [clamp(x, this.#film?.width), clamp(y, this.#film?.height)];
  }

  /** Fills the box with the film, or with the part of it about `points`. @param {Point[]} [points] */
  fit(points) {
    if (!this.#film) return;
    const corners = (
      points ?? [
        [-0.5, -0.5],
        [this.#film.width - 0.5, this.#film.height - 0.5],
      ]
    ).map((at) => this.toScreen(at));
    const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
    const [left, right, top, bottom] = [
      Math.min(...xs),
      Math.max(...xs),
      Math.min(...ys),
      Math.max(...ys),
    ];
    const { clientWidth: width, clientHeight: height } = this.#box;
    const scale = Math.min(width / (right - left), height / (bottom - top)) / (points ? 1.35 : 1);
    if (!(scale > 0 && scale < Infinity)) return;
    this.#apply(
      new DOMMatrix()
        .translate(width / 2, height / 2)
        .scale(scale)
        .translate(-(left + right) / 2, -(top + bottom) / 2),
    );
    this.#untouched = !points;
  }

  /** @param {number} factor @param {Point} [about] */
  zoom(factor, about = [this.#box.clientWidth / 2, this.#box.clientHeight / 2]) {
    const scale = Math.hypot(this.#matrix.a, this.#matrix.b);
    const allowed = Math.min(Math.max(scale * factor, 0.03), 40) / scale;
    this.#apply(new DOMMatrix().scale(allowed, allowed, 1, ...about));
  }

  /** @param {DOMMatrix} change */
  #apply(change) {
    this.#matrix.preMultiplySelf(change);
    this.#untouched = false;
    this.draw();
  }

  /** @param {string} key */
  #key(key) {
    /** @type {Record<string, string>} */
    const tools = {
      0: "fit",
      "+": "in",
      "=": "in",
      "-": "out",
      l: "loupe",
      i: "invert",
      s: "sharpen",
      r: "turn",
      m: "mirror",
    };
    /** @type {Record<string, Point>} */
    const pans = { w: [0, PAN_PX], z: [0, -PAN_PX], a: [PAN_PX, 0], d: [-PAN_PX, 0] };
    /** @type {Record<string, [string, number]>} */
    const tones = {
      "[": ["level", -3],
      "]": ["level", 3],
      ",": ["window", -5],
      ".": ["window", 5],
    };
    if (key in tones)
      /** @type {HTMLInputElement} */ (find(`[name=${tones[key][0]}]`)).stepUp(tones[key][1]);
    if (key in pans) this.#apply(new DOMMatrix().translate(...pans[key]));
    this.#use(tools[key]);
  }

  /** @param {string | undefined} tool */
  #use(tool) {
    if (tool === "in" || tool === "out") this.zoom(tool === "in" ? 1.4 : 1 / 1.4);
    if (tool === "turn") this.#apply(new DOMMatrix().rotate(90));
    if (tool === "mirror") this.#apply(new DOMMatrix().flipX());
    if (tool === "fit" || tool === "turn" || tool === "mirror") this.fit();
    if (tool === "loupe" || tool === "invert" || tool === "sharpen") {
      find(`[data-view=${tool}]`).ariaPressed = String(
        (this.#switches[tool] = !this.#switches[tool]),
      );
    }
    this.draw();
  }

  /** @param {MouseEvent} event @returns {Point} */
  #within({ clientX, clientY }) {
    const { left, top } = this.#box.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const start = this.#within(event);
    this.#box.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, start);
    /** @param {Mark} mark */
    const away = (mark) => distance(this.toScreen(mark.at), start);
    const near = this.marks.filter(
      (mark) => mark.name && away(mark) < GRAB_PX * (event.pointerType === "touch" ? 2 : 1),
    );
    const held = event.button ? undefined : near.sort((a, b) => away(a) - away(b))[0];
    const [x, y] = held ? this.toScreen(held.at) : start;
    // A second finger, or another button, only moves the view.
    const moved = this.#pointers.size > 1 || event.button > 0;
    this.#gesture = {
      start,
      moved,
      again:
        event.timeStamp - lastRelease.time < DOUBLE_CLICK_MS &&
        distance([event.clientX, event.clientY], lastRelease.at) < 2,
      name: moved ? undefined : held?.name,
      grip: [x - start[0], y - start[1]],
    };
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [at, last, gesture] = [
      this.#within(event),
      this.#pointers.get(event.pointerId),
      this.#gesture,
    ];
    this.#showLoupe(
      gesture?.name && gesture.moved ? [at[0] + gesture.grip[0], at[1] + gesture.grip[1]] : at,
    );
    if (!last || !gesture) return;
    gesture.moved ||=
      distance(at, gesture.start) > DRAG_PX * (event.pointerType === "mouse" ? 1 : 2.5);
    if (!gesture.moved) return;
    this.#pointers.set(event.pointerId, at);
    const other = [...this.#pointers.values()].find((point) => point !== at);
    if (other) this.zoom(distance(at, other) / (distance(last, other) || 1), other);
    else if (gesture.name) this.#dragTo(at, false);
    else this.#apply(new DOMMatrix().translate(at[0] - last[0], at[1] - last[1]));
  }

  /** @param {Point} at @param {boolean} ended */
  #dragTo([x, y], ended) {
    const { name, grip } = this.#gesture ?? {};
    if (name && grip)
      this.onDrag(name, this.inside(this.toFilm([x + grip[0], y + grip[1]])), ended);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const [gesture, last] = [this.#gesture, this.#pointers.get(event.pointerId)];
    this.#pointers.delete(event.pointerId);
    if (!gesture || !last || !this.#film) return;
    const at = this.toFilm(gesture.start);
    // A very short drag of a point is a slip, and so is the second half of a double click.
    const slip =
      gesture.again || (gesture.name && distance(this.#within(event), gesture.start) > 1);
    if (gesture.moved) this.#dragTo(last, true);
    else if (event.type === "pointerup" && !slip && distance(at, this.inside(at)) < 0.01)
      this.onClick(this.inside(at));
    if (!this.#pointers.size) this.#gesture = null;
  }

  /** @param {Point} at */
  #showLoupe([x, y]) {
    const loupe = find(".loupe");
    if ((loupe.hidden = !this.#switches.loupe || !this.#film) || !this.#film) return;
    // Clear of the hand: above and to the left, where there is room.
    const [left, top] = [x, y].map(
      (value) => value + (value > LOUPE_PX + 20 ? -LOUPE_PX - 20 : 20),
    );
    Object.assign(loupe.style, { left: `${left}px`, top: `${top}px` });
    /** @type {HTMLCanvasElement} */
    const canvas = find("canvas", loupe);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const centred = new DOMMatrix()
      .translate(canvas.width / 2, canvas.height / 2)
      .scale((LOUPE_ZOOM * canvas.width) / LOUPE_PX);
    context.resetTransform();
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.setTransform(centred.translate(-x, -y).multiply(this.#matrix));
    context.drawImage(this.#image, -0.5, -0.5, this.#film.width, this.#film.height);
    canvas.style.filter = this.#image.style.filter;
  }

  draw() {
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      this.#drawing = false;
      this.#placePicture();
      this.#drawMarks();
    });
  }

  #placePicture() {
    const [level, width] = ["level", "window"].map((name) =>
      Number(/** @type {HTMLInputElement} */ (find(`[name=${name}]`)).value),
    );
    const { sharpen, invert } = this.#switches;
    // Together these two map the level to mid grey and the window to the whole range.
    const tone = `brightness(${0.5 / level}) contrast(${(2 * level) / width})`;
    this.#image.style.filter = `${sharpen ? "url(#sharpen) " : ""}${tone}${invert ? " invert(1)" : ""}`;
    this.#image.style.transform = this.#matrix.translate(-0.5, -0.5).toString();
  }

  #drawMarks() {
    const [canvas, ratio] = [this.#canvas, devicePixelRatio];
    const [width, height] = [this.#box.clientWidth, this.#box.clientHeight].map((size) =>
      Math.round(size * ratio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.clearRect(0, 0, width, height);
    if (!this.#film) return;
    /** @param {Path2D} path @param {string} colour */
    const stroke = (path, colour) => {
      for (const [strokeStyle, lineWidth] of [
        ["#000a", 3],
        [colour, 1.3],
      ])
        Object.assign(pen, { strokeStyle, lineWidth }).stroke(path);
    };
    for (const line of this.lines)
      stroke(new Path2D(`M${line.map((at) => this.toScreen(at)).join("L")}`), "#3ddcb4");
    for (const { at, colour, label, cross } of this.marks) {
      const [x, y] = this.toScreen(at);
      const ring = "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0m4.4 0h1.2";
      stroke(new Path2D(`M${x} ${y}${cross ? "m-5-5l10 10m0-10l-10 10" : ring}`), colour);
      Object.assign(pen, {
        font: "600 13px system-ui",
        strokeStyle: "#000",
        lineWidth: 3,
        fillStyle: colour,
      });
      pen.strokeText(label ?? "", x + 8, y - 6);
      pen.fillText(label ?? "", x + 8, y - 6);
    }
  }
}

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
