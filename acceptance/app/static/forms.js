// Forms are sent as JSON. An error is shown in place, and a success renders the page afresh.
import { ask, find, inWords } from "./api.js";

const POLL_MS = 400;

/** @param {HTMLFormElement} form */
async function valuesOf(form) {
  /** @type {Record<string, any>} */
  const values = {};
  for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (
    form.querySelectorAll("[name]")
  )) {
    const { name, type, value, checked, dataset, files } = field;
    if ("list" in dataset)
      (values[name] ??= []).push(...(type !== "checkbox" || checked ? [value] : []));
    else if (type === "checkbox") values[name] = checked;
    else if (type === "file" && files?.length && field.offsetParent) {
      for (const file of files) {
        const query = new URLSearchParams({ name: file.name, beside: values[name] ?? "" });
        values[name] = (await ask(`/uploads?${query}`, file)).token;
      }
    } else if (type === "file" || (type === "radio" && !checked) || !value.trim()) continue;
    else if ("json" in dataset) values[name] = JSON.parse(value);
    else values[name] = "number" in dataset ? value.replace(",", ".") : value;
  }
  return values;
}

/** @param {Element} place @param {string} text */
function showProblem(place, text) {
  const line =
    place.querySelector(":scope > .problem") ?? place.appendChild(document.createElement("p"));
  Object.assign(line, { className: "problem", role: "alert", textContent: text });
}

/** @typedef {HTMLInputElement | HTMLSelectElement} Field */
/** @type {Set<Field>} Those that were edited since their form was last sent. */
const edited = new Set();

/** The same for a field before and after the page is rendered afresh. @param {Field} field */
function placeOf(field) {
  const form = /** @type {HTMLFormElement} */ (field.form);
  const hidden = [...form.querySelectorAll("[type=hidden]")].map((one) =>
    one.getAttribute("value"),
  );
  const action = form.getAttribute("action")?.split("?")[0];
  return JSON.stringify([action, hidden, [...form.elements].indexOf(field), field.name]);
}

/** @param {Document} fresh */
function carryEditsTo(fresh) {
  const byPlace = new Map([...edited].map((field) => [placeOf(field), field]));
  edited.clear();
  for (const field of /** @type {NodeListOf<Field>} */ (fresh.querySelectorAll("form [name]"))) {
    const old = byPlace.get(placeOf(field));
    if (!old) continue;
    field.replaceWith(old);
    old.closest("details")?.setAttribute("open", "");
    edited.add(old);
  }
}

document.addEventListener("input", ({ target }) => {
  const field = /** @type {Field} */ (target);
  if (field.name && field.form?.hasAttribute("action") && field.form.method !== "dialog")
    edited.add(field);
});

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[href]");
  const leaves = link && !/^#|\.(pdf|csv|zip|html)\b/.test(link.getAttribute("href") ?? "");
  if (leaves && edited.size && !confirm("What you have typed here is not saved. Leave it?"))
    event.preventDefault();
});

async function refresh() {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const part = document.querySelector("[data-refreshed]") ? "[data-refreshed]" : "main";
  carryEditsTo(fresh);
  for (const selector of ["nav", "#job", part]) find(selector).replaceWith(find(selector, fresh));
  watchJob();
}

let watching = 0;

const isTyping = () => document.activeElement?.matches("input, select");

/** Shows what the check of the films has found, once it has ended. */
function watchCheck() {
  if (!find("#checking")) return;
  watching = setTimeout(async () => {
    const check = await ask("/check").catch(() => ({ running: true }));
    await (check.running || isTyping() ? watchJob() : refresh());
  }, POLL_MS);
}

function watchJob() {
  clearTimeout(watching);
  if (!("running" in find("#job").dataset)) return watchCheck();
  watching = setTimeout(async () => {
    const job = await ask("/job").catch(() => ({}));
    const growing = !job.total && job.done && find("#folder") && !isTyping();
    if (!job.running || growing) await refresh();
    if (!job.running) return;
    find("#job span").textContent =
      `${job.title}: ${job.done}${job.total ? ` of ${job.total}` : ""}`;
    if (job.total) Object.assign(find("#job progress") ?? {}, { max: job.total, value: job.done });
    watchJob();
  }, POLL_MS);
}

document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.hasAttribute("action")) return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const button = /** @type {HTMLButtonElement} */ (event.submitter ?? find("button", form));
  button.disabled = true;
  try {
    await ask(form.getAttribute("action") ?? "", await valuesOf(form));
    for (const field of edited) if (field.form === form) edited.delete(field);
    if (form.dataset.then) location.assign(form.dataset.then);
    else if ("reload" in form.dataset) location.reload();
    else await refresh();
  } catch (error) {
    showProblem(form, inWords(error));
  }
  button.disabled = false;
});

/** @param {string} path */
async function browse(path) {
  const [form, list] = [find("#folder"), find("#folders")];
  try {
    const answer = await ask(`/folders?path=${encodeURIComponent(path)}`);
    /** @type {HTMLInputElement} */ (find("[name=path]", form)).value = answer.path;
    list.replaceChildren();
    for (const [name, inside] of answer.folders) {
      const button = Object.assign(document.createElement("button"), {
        type: "button",
        className: "link",
        textContent: name,
      });
      button.addEventListener("click", () => browse(inside));
      list.appendChild(document.createElement("li")).append(button);
    }
    list.hidden = false;
    showProblem(form, "");
  } catch (error) {
    if (path && list.hidden) await browse("");
    else showProblem(form, inWords(error));
  }
}

document.addEventListener("click", ({ target }) => {
  if (target === find("#browse"))
    browse(/** @type {HTMLInputElement} */ (find("[name=path]")).value);
});

document.addEventListener("change", async ({ target }) => {
  const field = /** @type {HTMLInputElement} */ (target);
  const table = /** @type {HTMLElement | null} */ (field.closest("[data-typed]"));
  if (!table) return;
  const typed = {
    film: field.dataset.film,
    measurement: field.name,
    value: field.value,
    was: field.defaultValue || null,
  };
  const problem = await ask(table.dataset.typed ?? "", typed).then(
    ({ value }) => void (field.defaultValue = value ?? ""),
    (error) => `Not saved. ${inWords(error)}`,
  );
  field.ariaInvalid = String(Boolean(problem));
  showProblem(/** @type {Element} */ (field.parentElement), problem ?? "");
});

watchJob();
