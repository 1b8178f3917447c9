// Talking to the server, and showing what could not be saved.

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T}
 */
export function find(selector, within = document) {
  return /** @type {T} */ (within.querySelector(selector));
}

/** What the server put in the page for its script. */
export const pageData = () => JSON.parse(find("main").dataset.page ?? "{}");

/** @param {unknown} error */
export const inWords = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Posts `body` as JSON, or a file as it is; with no body, it gets. Throws the server's words,
 * unless they are a question that the user says yes to.
 * @param {string} url
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function ask(url, body) {
  // Another tab may have opened another test, which this page's work must not go into.
  const headers = { "X-Test": document.body.dataset.test ?? "" };
  /** @type {RequestInit} */
  const json = {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const file = body instanceof File && { method: "POST", headers, body };
  const options = body === undefined ? { headers } : file || json;
  const response = await fetch(url, options).catch(() => {
    throw new Error("The app does not answer. Start it again if it was closed.");
  });
  const answer = await response
    .json()
    .catch(() => ({ error: "Open the address that ceph-app printed." }));
  if (response.ok) return answer;
  if (!answer.ask) throw new Error(answer.error ?? "That could not be done.");
  if (!confirm(answer.error)) throw new Error("Nothing was changed.");
  return ask(url, { ...Object(body), confirmed: true });
}

const RETRY_MS = 3000;

/** Sends changes one after another. A failure stays on the screen until a retry succeeds. */
export class Saver {
  /** @type {(() => Promise<void>)[]} */
  #waiting = [];
  #sending = Promise.resolve();
  #bar = find("#unsaved");

  constructor() {
    find("button", this.#bar).addEventListener("click", () => this.flush());
    setInterval(() => this.#bar.hidden || this.flush(), RETRY_MS);
    addEventListener("beforeunload", (event) => this.#waiting.length && event.preventDefault());
  }

  /** @param {() => Promise<void>} send */
  add(send) {
    this.#waiting.push(send);
    this.#show("Saving");
    this.flush();
  }

  /** @returns {Promise<boolean>} Whether everything is saved. */
  async flush() {
    await (this.#sending = this.#sending.then(() => this.#sendAll()));
    return !this.#waiting.length;
  }

  async #sendAll() {
    try {
      for (; this.#waiting.length; this.#waiting.shift()) await this.#waiting[0]();
      this.#bar.hidden = true;
      this.#show("Saved");
    } catch (error) {
      find("span", this.#bar).textContent = `Not saved. ${inWords(error)}`;
      this.#bar.hidden = false;
      this.#show("Not saved");
    }
  }

  /** @param {string} text */
  #show(text) {
    find("#saved").textContent = text;
  }
}

// The page is hidden until now. A form that was sent before its script had loaded would be lost.
document.body.classList.add("ready");

// The key is in a cookie now, and need not stay in the address bar.
const address = new URL(location.href);
address.searchParams.delete("key");
history.replaceState(null, "", address);
