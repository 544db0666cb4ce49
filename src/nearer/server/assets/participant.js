// A participant's way through the study: consent, instructions, practice, questions, and the debrief.
import { Outbox, Refusal, forget, keep, recall, request, sleep } from "./connection.js";
import { ask, element, preload } from "./question.js";

const AHEAD = 8, REFILL_AT = 4; // questions that are loaded beforehand
const BLANK = 150, BEFORE_REDIRECT = 5000; // milliseconds

const byId = (id) => document.getElementById(id);
const main = document.querySelector("main"), header = document.querySelector("header");
const known = JSON.parse(byId("known").textContent), link = new URLSearchParams(location.search);
const names = known.parameters.map((name) => name.toLowerCase());
const parameters = Object.fromEntries([...link].map(([name, value]) => [name.toLowerCase(), value]).filter(([name]) => names.includes(name)));
const id = parameters[names[0]] ?? "", sessionKey = `nearer session ${known.study} ${id}`;
let isStopped = false, isUnderWay = false;

// The server has made this from the researcher's Markdown, in which any HTML stayed text.
function prose(html) {
  const made = element("div", { innerHTML: html });
  for (const own of made.querySelectorAll("a")) Object.assign(own, { target: "_blank", rel: "noreferrer" });
  return made;
}
const paragraph = (text) => element("p", {}, text);

// Show a card, and return which of its buttons was pressed.
function card(title, content, ...labels) {
  if (isStopped) return new Promise(() => {});
  return new Promise((resolve) => {
    const buttons = labels.map((label, at) => element("button", { className: at ? "button" : "button main", onclick: () => { main.replaceChildren(); resolve(at); } }, label));
    const heading = element("h1", { tabIndex: -1 }, title);
    main.replaceChildren(element("section", { className: "card" }, heading, ...content, labels.length ? element("div", { className: "actions" }, ...buttons) : ""));
    heading.focus();
  });
}

function stop(error) {
  // Later on, the refusal may be that of another study at the same address.
  if (error.status === 401 && !isUnderWay) forget(sessionKey);
  header.hidden = true;
  card(document.title, [paragraph(error instanceof Refusal ? error.message
    : "This browser could not show an item. Your answers so far are kept. Please reload the page, or open your link in another browser.")]);
  isStopped = true;
}

async function begin() {
  const consent = prose(byId("consent").innerHTML), token = recall(sessionKey);
  if (Object.entries(known.preview).every(([name, value]) => link.get(name) === value)) {
    await card(document.title, [consent, paragraph("This is a preview. Accept the task to begin.")]);
  }
  // Without ids, people may take turns at one computer.
  const isKnown = id || performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (token && (isKnown || !await card("Welcome back", [paragraph("This browser has been used for this study before.")], "That was me", "I am someone else"))) return token;
  if (await card(document.title, [consent], "I agree", "I do not agree")) {
    await card(document.title, [paragraph("You have not taken part, and nothing was stored. You may close this page.")]);
  }
  const session = await patiently(request("/api/participants", { body: { parameters, key: crypto.getRandomValues(new Uint32Array(4)).join() } }), "Waiting for the study…");
  keep(sessionKey, session.token);
  return session.token;
}

// The questions that are still to be answered here, each with its stimuli on their way.
class Queue {
  #token; #outbox; #met = new Set(); #refilling = null; #loading;
  waiting = [];

  constructor(token, outbox) { [this.#token, this.#outbox] = [token, outbox]; }

  refill() {
    this.#refilling ??= this.#fetch().finally(() => { this.#refilling = null; });
    return this.#refilling;
  }

  async #fetch() {
    await this.#loading; // so that any replacements are known
    // The server lists every question that it has no answer to, so also those in the outbox.
    const questions = await request(`/api/questions?count=${AHEAD + this.#outbox.size}`, { token: this.#token });
    const entries = questions.filter(({ id }) => !this.#met.has(id) && this.#met.add(id)).map((own) => preload(own, this.#token));
    this.waiting.push(...entries);
    // A failure counts only once its turn comes.
    this.#loading = Promise.allSettled(entries.map(async (entry) => this.#met.add((await entry).question.id)));
  }

  // Return the next question, or nothing once the server has every answer.
  async next() {
    if (!this.waiting.length) {
      await Promise.all([this.#outbox.emptied, this.#refilling]);
      if (!this.waiting.length) await this.refill();
    } else if (this.waiting.length <= REFILL_AT) this.refill().catch(stop);
    return this.waiting.shift();
  }
}

async function patiently(work, message) {
  const timer = setTimeout(() => isStopped || main.replaceChildren(element("p", { className: "small" }, message)), 400);
  try { return await work; } finally { clearTimeout(timer); }
}

async function answerAll(token, outbox, session) {
  const queue = new Queue(token, outbox), { n_practice: nPractice, n_questions: nQuestions, break_every: every } = session;
  const instructions = (label) => card("Instructions", [prose(session.instructions),
    paragraph(`There ${nQuestions === 1 ? "is 1 question" : `are ${nQuestions} questions`}${nPractice ? `, after ${nPractice} for practice` : ""}. Click or tap your answer, or press the key under it.`)], label);
  let nDone = session.n_answered, help;
  byId("help").onclick = () => help?.abort();
  queue.refill().catch(stop);
  if (!nDone) await instructions(nPractice ? "Start the practice" : "Start");
  for (let entry; (entry = await patiently(queue.next(), nDone < nPractice + nQuestions ? "Loading…" : "Saving your answers. Please keep this page open."));) {
    const { question, stimuli } = entry, place = nDone - nPractice;
    byId("place").textContent = place < 0 ? `Practice ${nDone + 1} of ${nPractice}` : `${place + 1} of ${nQuestions}`;
    Object.assign(header.querySelector("progress"), { max: nQuestions, value: Math.max(place, 0) });
    let answer;
    while (!isStopped && !answer) {
      header.hidden = false;
      answer = await ask(main, question, stimuli, session.prompt, (help = new AbortController()).signal);
      if (!answer) await instructions("Back to the question");
    }
    if (isStopped) return;
    outbox.add(answer);
    nDone++;
    if (nDone === nPractice) await card("That was the practice", [paragraph("From here on, your answers count.")], "Start");
    else if (every && place >= 0 && (place + 1) % every === 0 && place + 1 < nQuestions) {
      await card("Take a break", [paragraph(`You have answered ${place + 1} of ${nQuestions} questions. Rest for as long as you like.`)], "Go on");
    }
    await sleep(BLANK); // so that a double click does not answer the next one
  }
}

async function debrief(token) {
  const { debrief: html, code, redirect } = await request("/api/completion", { token });
  const content = [prose(html), paragraph("All your answers are stored. Your completion code is:"), element("p", { className: "code" }, code)];
  header.hidden = true;
  if (redirect) {
    content.push(element("div", { className: "actions" }, element("a", { className: "button main", href: redirect }, "Finish and return")));
    // Not before they can have read it, at three words a second.
    setTimeout(() => location.assign(redirect), BEFORE_REDIRECT + 330 * content[0].textContent.split(/\s+/).length);
  }
  if (!id && !redirect) content.push(element("p", { className: "small" }, element("a", { href: "" }, "Start again for someone else")));
  card("Finished", content);
}

try {
  const token = await begin(), outbox = new Outbox(token, stop);
  addEventListener("beforeunload", (event) => { if (outbox.size && byId("trouble").textContent) event.preventDefault(); });
  await patiently(outbox.emptied, "Saving your earlier answers…");
  const session = await patiently(request("/api/session", { token }), "Loading…");
  isUnderWay = true;
  await answerAll(token, outbox, session);
  if (!isStopped) await debrief(token);
} catch (error) {
  stop(error);
}
