// The dashboard. It asks for the study's status every few seconds. Ids are always set as text.
import { element } from "./question.js";

const EVERY = 2000; // milliseconds
const MEANINGS = { open: "", paused: "Nobody gets further questions. Their pages wait, and go on when you open the study again.",
  closed: "Nobody new can begin. Those who have begun can still finish, and get their code." };

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const percent = (share, digits = 1) => (100 * share).toFixed(digits) + "%";
const dialog = document.querySelector("dialog");
let listed, failure = "", latest = 0;

function write(texts) {
  for (const [id, text] of Object.entries(texts)) if (byId(id).textContent !== text) byId(id).textContent = text;
}

async function call(path, body) {
  const response = await fetch(path, body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  const content = await response.json();
  if (!response.ok) throw Object.assign(new Error(content.error), { isRefusal: true });
  return content;
}

const reason = (error) => (error.isRefusal ? error.message : "The server does not answer.");

async function act(path, body) {
  failure = await call(path, body).then(() => "", (error) => "That did not succeed. " + reason(error));
  await refresh();
}

function showCounts({ state, statuses, conditions, target, n_answers: nAnswers, n_items: nItems, choosing }) {
  const { finished = 0, answering = 0, stopped = 0 } = statuses;
  const groups = Object.entries(conditions).map(([name, count]) => `${name}: ${number(count)}`).join(", ");
  write({ state, meaning: MEANINGS[state], finished: number(finished) + (target ? " of " + number(target) : ""), answers: number(nAnswers),
    people: `${number(answering)} answering, ${number(stopped)} stopped early. ${groups}`, choosing: `${(nAnswers / nItems).toFixed(1)} for each item. ${choosing ?? ""}` });
  byId("state").className = state;
  byId("download").ariaDisabled = String(!nAnswers);
  for (const button of document.querySelectorAll("[data-state]")) button.hidden = button.dataset.state === state;
}

function showAssessment({ assessment, forecast: gain, n_answers: nAnswers }) {
  const { accuracy, at_least: least, chance, notes = [], figures = [], made, n_answers: nUsed } = assessment ?? {};
  const age = !assessment ? "Fitting…" : !figures.length ? "" : `From ${number(nUsed)} answers.` + (nUsed === nAnswers ? "" : " A newer one is on its way.");
  write({ notes: [age, ...notes].join(" "), accuracy: accuracy == null ? "–" : percent(accuracy), gain: gain ? `+${(100 * gain.accuracy).toFixed(1)} points` : "–",
    bound: accuracy == null ? "How well the map predicts answers that it has not seen." : `At least ${percent(Math.floor(1000 * least) / 1000)} of new answers are predicted. Guessing scores ${percent(chance, 0)}.`,
    error: gain ? `With random questions, an item's error would fall from about ${percent(gain.error_now, 0)} to ${percent(gain.error_then, 0)} of the map's radius.` : least > chance ? "It is being estimated." : "Known once the map clearly beats guessing." });
  for (const image of document.querySelectorAll(".figures img")) {
    image.hidden = !figures.includes(image.id);
    if (!image.hidden && !image.src.endsWith("?" + made)) image.src = `${image.id}?${made}`;
  }
  for (const link of document.querySelectorAll(".report")) link.ariaDisabled = String(!figures.length);
}

function showWarnings({ unshown, is_purging: isPurging }) {
  const files = unshown.map(([label, count]) => `${label} (${count}×)`).join(", ");
  write({ warnings: (files && `Some browsers could not show these files, and got other questions: ${files}. `)
    + (isPurging ? "An erased participant is still being removed from the database's files." : "") });
}

function showPeople({ people, n_found: nFound }) {
  write({ listed: people.length < nFound ? `${number(people.length)} of ${number(nFound)}: those who seem careless, and the latest.` : people.some((own) => own.flag) ? "Those who seem careless come first." : "" });
  // A row that is replaced would lose the keyboard's focus, or a click that is under way.
  if (listed === JSON.stringify(people) || document.querySelector("tbody").matches(":active")) return;
  const focused = document.activeElement.dataset.whom;
  listed = JSON.stringify(people);
  document.querySelector("tbody").replaceChildren(...people.map(({ participant, flag, status, progress, minutes, condition, code }) => {
    const erase = element("button", { className: "button", ariaLabel: "Erase " + participant, onclick: () => { write({ whom: participant }); dialog.showModal(); } }, "Erase");
    erase.dataset.whom = participant;
    const cells = [[participant, element("small", {}, flag ?? "")], [status === "finished" ? status : `${status}, ${percent(progress, 0)}`], [minutes.toFixed(1)], [condition ?? ""], [code ?? ""], [erase]];
    return element("tr", {}, ...cells.map((content) => element("td", {}, ...content)));
  }));
  if (focused) [...document.querySelectorAll("[data-whom]")].find((own) => own.dataset.whom === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const turn = ++latest;
  try {
    const status = await call("status?find=" + encodeURIComponent(byId("find").value));
    if (turn !== latest) return;
    for (const show of [showCounts, showWarnings, showAssessment, showPeople]) show(status);
    write({ trouble: failure });
  } catch (error) {
    write({ trouble: reason(error) });
  }
}

byId("link").href = byId("link").textContent = new URL("../../", location).href;
byId("find").oninput = refresh;
byId("keep").onclick = () => dialog.close();
byId("erase").onclick = () => { dialog.close(); act("erase", { participant: byId("whom").textContent }); };
for (const button of document.querySelectorAll("[data-state]")) button.onclick = () => act("state", { state: button.dataset.state });
for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((wake) => setTimeout(wake, EVERY));
}
