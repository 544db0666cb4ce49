// The page's way to the server. Whatever fails for a passing reason is tried again, for as long as it takes.
const LONGEST_WAIT = 5000, PATIENCE = 20_000, QUIET = 1500; // milliseconds
const OFFLINE = "The connection is lost.", REASSURANCE = " Your answers are kept, and this page will go on by itself.";
const troubles = new Map();

export class Refusal extends Error {}

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

function say(request, message) {
  if (message) troubles.set(request, message);
  else troubles.delete(request);
  document.getElementById("trouble").textContent = [...troubles.values()].at(-1) ?? "";
}

// Return the body of a response. Paths count from the page, so that it works under any prefix.
export async function request(path, { token, body, isFile, isOurs = () => true } = {}) {
  const headers = { ...(token && { Authorization: "Bearer " + token }), ...(body && { "Content-Type": "application/json" }) };
  const self = {}, began = performance.now();
  for (let wait = 250; ; wait = Math.min(2 * wait, LONGEST_WAIT)) {
    let message = OFFLINE;
    try {
      const signal = AbortSignal.timeout(isFile ? 30 * PATIENCE : PATIENCE);
      const response = await fetch("." + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
      // Anything but our own JSON comes from a proxy or a hotel's login page, and has stored nothing.
      const content = isFile && response.ok && !response.redirected ? await response.blob() : await response.json();
      if ((response.ok && isOurs(content)) || (content.error && response.status < 500 && response.status !== 429)) {
        say(self);
        if (response.ok) return content;
        throw Object.assign(new Refusal(content.error), { status: response.status });
      }
      message = content.error ?? OFFLINE;
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    if (performance.now() - began > QUIET) say(self, message + REASSURANCE);
    await sleep(wait * (0.5 + Math.random()));
  }
}

// Some browsers refuse storage, as in a frame. The page then remembers only while it is open.
function withStorage(work) {
  try { return work(localStorage); } catch { return null; }
}
export const recall = (key) => withStorage((storage) => JSON.parse(storage.getItem(key)));
export const keep = (key, value) => withStorage((storage) => storage.setItem(key, JSON.stringify(value)));
export const forget = (key) => withStorage((storage) => storage.removeItem(key));

// Answers wait here, and in the browser's storage, until the server has them.
export class Outbox {
  #token; #prefix; #waiting; #sending = Promise.resolve(); #onRefusal;

  constructor(token, onRefusal) {
    [this.#token, this.#prefix, this.#onRefusal] = [token, `nearer answer ${token} `, onRefusal];
    this.#waiting = new Set();
    // A key for each answer, so that two tabs never overwrite each other's.
    const keys = (withStorage(Object.keys) ?? []).filter((key) => key.startsWith(this.#prefix));
    keys.map(recall).sort((a, b) => a.id - b.id).forEach((answer) => this.add(answer));
  }

  get size() { return this.#waiting.size; }
  get emptied() { return this.#sending; }

  add(answer) {
    keep(this.#prefix + answer.id, answer);
    this.#waiting.add(answer.id);
    this.#sending = this.#sending.then(async () => {
      try {
        await request("/api/answers", { token: this.#token, body: answer, isOurs: (content) => content.stored });
      } catch (refusal) {
        if (refusal.status === 401) return this.#onRefusal(refusal); // it stays, as another study may be at this address for now
        // Otherwise another tab has answered that question, or replaced it.
      }
      forget(this.#prefix + answer.id);
      this.#waiting.delete(answer.id);
    });
  }
}
