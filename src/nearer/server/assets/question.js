// One question on the screen: loading its stimuli beforehand, showing them, and taking the answer.
import { request } from "./connection.js";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const isClip = (item) => item.type === "audio" || item.type === "video";
const hasAnchor = (kind) => !["odd-one-out", "most-central", "quadruplet"].includes(kind);

export function promptFor({ kind, picks }) {
  if (kind.startsWith("rank")) return `Choose the ${picks} that are most like the top one, the most alike first.`;
  if (kind.startsWith("pick") && picks > 1) return `Which ${picks} of these are most like the top one?`;
  return {
    triplet: "Which of the two is more like the top one?",
    "odd-one-out": "Which one is least like the other two?",
    "most-central": "Which one lies most between the other two?",
    quadruplet: "In which pair are the two more alike?",
  }[kind] ?? "Which of these is most like the top one?";
}

async function loaded(item) {
  if (!item.url) return element("span", { dir: "auto" }, item.text);
  const src = URL.createObjectURL(await request(item.url, { isFile: true }));
  const stimulus = isClip(item) ? element(item.type, { src, preload: "auto", playsInline: true }) : element("img", { src, alt: "" });
  if (!isClip(item)) await stimulus.decode();
  // A phone may load no clip before a tap. Its bytes are here already, so that is no reason to wait.
  else await new Promise((done, fail) => { Object.assign(stimulus, { onloadeddata: done, onerror: fail }); setTimeout(done, 1000); });
  return stimulus;
}

// Return the question and its stimuli. If one cannot be shown here, the server gives another question.
export async function preload(question, token, triesLeft = 20) {
  const outcomes = await Promise.allSettled(question.items.map(loaded)), item = outcomes.findIndex((own) => own.status === "rejected");
  if (item < 0) return { question, stimuli: outcomes.map((own) => own.value) };
  if (!triesLeft) throw outcomes[item].reason;
  return preload(await request("/api/replacements", { token, body: { id: question.id, item } }), token, triesLeft - 1);
}

// Choose the columns that make the items largest. Texts and sounds need width alone.
function arrange(root, { kind, items }, nOptions) {
  const perOption = kind === "quadruplet" ? 2 : 1, above = hasAnchor(kind) ? 1 : 0, width = Math.min(innerWidth, 1200);
  const isFlat = root.classList.toggle("flat", items.every((item) => !item.url || item.type === "audio"));
  const shapes = Array.from({ length: nOptions }, (_, at) => ({ columns: perOption * (at + 1), rows: above + Math.ceil(nOptions / (at + 1)) }));
  const rest = ({ rows }) => 170 + 50 * Boolean(root.querySelector(".main")) + (rows - above) * (items.some(isClip) ? 80 : 28);
  const side = (shape) => Math.min(340, width / shape.columns, (isFlat ? 3 : 1) * (innerHeight - rest(shape)) / shape.rows);
  // Two or three options stand in one line, so that none seems to be the anchor.
  const isRow = nOptions * perOption <= (isFlat && width < 600 ? 2 : 3) || (nOptions === 2 && innerWidth > innerHeight);
  const allowed = !isRow ? shapes : above || innerWidth > innerHeight ? [shapes.at(-1)] : [shapes[0], shapes.at(-1)];
  const best = allowed.reduce((one, other) => (side(other) >= side(one) ? other : one));
  const values = { "--columns": best.columns, "--rows": best.rows, "--rest": rest(best) + "px", "--frame": 14 * (perOption - 1) + "px" };
  for (const [name, value] of Object.entries(values)) root.style.setProperty(name, value);
}

// Clips play in turn, and never two at once. `onHeard` is called once each has been started.
function player(clips, onHeard) {
  const unheard = new Set(clips);
  function play(clip, goesOn) {
    for (const other of clips) other.pause();
    clip.currentTime = 0;
    clip.onended = () => { const next = clips[clips.indexOf(clip) + 1]; if (next && (goesOn || unheard.has(next))) play(next, goesOn); };
    clip.play().catch(() => {}); // a browser may want a tap first, for which each has a button
  }
  for (const clip of clips) {
    clip.onplay = clip.onpause = () => clip.closest(".item")?.classList.toggle("playing", !clip.paused);
    clip.onplaying = () => { if (unheard.delete(clip) && !unheard.size) onHeard(); };
  }
  return play;
}

// Show a question in `parent`, and return its answer. If `signal` aborts it, that is null.
export function ask(parent, question, stimuli, prompt, signal) {
  const { kind, items, picks } = question, { promise, resolve } = Promise.withResolvers(), choice = [], listeners = new AbortController();
  const clips = stimuli.filter((_, at) => isClip(items[at])), play = player(clips, () => buttons.forEach((own) => { own.disabled = false; }));
  const tiles = stimuli.map((stimulus, at) => element("span", { className: "item " + (items[at].type ?? "text") }, stimulus,
    isClip(items[at]) ? element("button", { className: "button play", onclick: () => play(stimulus, false) }, "▶\ufe0e Play") : ""));
  const anchor = hasAnchor(kind) ? element("div", { className: "items anchor" }, tiles.shift()) : "";
  const groups = kind === "quadruplet" ? [tiles.slice(0, 2), tiles.slice(2)] : tiles.map((tile) => [tile]);
  const keys = groups.length === 2 ? ["←", "→"] : groups.map((_, at) => (at < 9 ? String(at + 1) : ""));
  const buttons = groups.map((group, at) => element("button", { disabled: clips.length > 0, onclick: () => toggle(at),
    className: clips.length ? "button choose" : "items choose", ariaLabel: items.every((own) => own.url) ? `Option ${at + 1}` : null }, ...(clips.length ? ["Choose"] : group)));
  const badges = groups.map(() => element("span", { className: "badge" }));
  const options = groups.map((group, at) => element("div", { className: "option" },
    clips.length ? element("div", { className: "items" }, ...group) : "", buttons[at], badges[at], keys[at] && element("kbd", { ariaHidden: "true" }, keys[at])));
  const next = picks > 1 ? element("button", { className: "button main", disabled: true, onclick: () => finish(true) }, "Next") : "";
  const heading = element("h1", { tabIndex: -1 }, prompt || promptFor(question));
  const hint = clips.length ? element("span", { className: "small" }, "You can choose once all have played. ", element("span", { className: "keys" }, "R plays them again.")) : "";
  const root = element("section", { className: "question" }, heading, anchor, element("div", { className: "options" }, ...options), next, hint);
  let shownAt = performance.now();

  function finish(isAnswered) {
    const seconds = Math.round(performance.now() - shownAt) / 1000;
    listeners.abort();
    for (const clip of clips) clip.pause();
    if (isAnswered) for (const { src } of stimuli) if (src) URL.revokeObjectURL(src);
    root.remove();
    resolve(isAnswered ? { id: question.id, choice, seconds } : null);
  }

  function toggle(at) {
    if (choice.includes(at)) choice.splice(choice.indexOf(at), 1);
    else if (choice.length < picks) choice.push(at);
    if (!next) return finish(true);
    buttons.forEach((button, own) => {
      button.ariaPressed = String(choice.includes(own));
      badges[own].textContent = !choice.includes(own) ? "" : kind.startsWith("rank") ? choice.indexOf(own) + 1 : "✓";
    });
    next.disabled = choice.length < picks;
    if (!next.disabled) next.focus({ preventScroll: true });
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const at = groups.length === 2 && event.key.startsWith("Arrow") ? ["ArrowLeft", "ArrowRight"].indexOf(event.key) : Number(event.key) - 1;
    // A key that is held down must not answer one question after another.
    if (event.repeat && event.key !== "Tab") event.preventDefault();
    else if (buttons[at]) { event.preventDefault(); buttons[at].click(); }
    else if (event.key.toLowerCase() === "r" && clips.length) play(clips[0], true);
  }

  const layOut = () => arrange(root, question, groups.length);
  addEventListener("keydown", onKey, { signal: listeners.signal });
  addEventListener("resize", layOut, { signal: listeners.signal });
  signal.addEventListener("abort", () => finish(false), { signal: listeners.signal });
  layOut();
  parent.replaceChildren(root);
  heading.focus();
  requestAnimationFrame(() => { shownAt = performance.now(); }); // the frame that first shows it
  if (clips.length) play(clips[0], true);
  return promise;
}
