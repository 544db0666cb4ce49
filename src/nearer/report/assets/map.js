// The interactive map. Points and regions go on a canvas. Labels are elements, filled as plain text.
"use strict";
const NEIGHBOURS = 5, MOST_REGIONS = 300, MOST_LABELS = 160, MOST_TRIES = 2500, LONGEST_LABEL = 28;
const ACCENT = "#0b6e99", WARNING = "#c4511b", MUTED = "#616e7c";
const SHADES = ["#46327e", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#b5c92b"]; // viridis, darker at its end

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const unpack = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);

const data = JSON.parse(byId("data").textContent);
const { labels, width, regionWidth } = data, count = labels.length;
const points = unpack(data.points), regions = unpack(data.regions);
const stage = byId("stage"), canvas = stage.querySelector("canvas"), pen = canvas.getContext("2d");
const pictures = new Map(Object.entries(data.pictures).map(([item, content]) => [
  Number(item), Object.assign(new Image(), { onload: redraw, src: "data:image/webp;base64," + content }),
]));

let across, up, xs, ys, shades; // what is plotted
let home, view; // the pixel of the origin, and pixels per unit
let hovered = null, pinned = null, drag = null, isDue = false;

const isPredicted = (item) => item >= data.judged;
const column = (axis) => Float32Array.from(labels, (_, item) => points[item * width + axis]);
const region = (item, a, b) => regions[(item * regionWidth + a) * regionWidth + b];
const hasRegions = () => across < regionWidth && up < regionWidth;
const pixel = (item) => [view.x + view.scaleX * xs[item], view.y - view.scaleY * ys[item]];
const span = (values) => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

function ranks(values) {
  const result = new Float32Array(count);
  [...values.keys()].sort((a, b) => values[a] - values[b]).forEach((item, rank) => { result[item] = rank; });
  return result;
}

function chooseAxes() {
  across = Number(byId("across").value);
  up = width > 1 ? Number(byId("up").value) : -1;
  xs = column(across);
  ys = up < 0 ? ranks(xs) : column(up); // on a line, items stand above one another in their order
  const axis = Number(byId("colour").value);
  shades = axis < 0 ? null : ranks(column(axis)).map((rank) => Math.floor(rank * SHADES.length / count));
  reset();
}

function reset() {
  const [left, right] = span(xs), [bottom, top] = span(ys), w = stage.clientWidth, h = stage.clientHeight;
  let scaleX = 0.8 * w / (right - left || 1), scaleY = 0.84 * h / (top - bottom || 1);
  if (up >= 0) scaleX = scaleY = Math.min(scaleX, scaleY);
  home = { scaleX, scaleY, x: w / 2 - scaleX * (left + right) / 2, y: h / 2 + scaleY * (bottom + top) / 2 };
  view = { ...home };
  redraw();
}

function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  factor = clamp(factor * view.scaleX / home.scaleX, 0.3, 5000) * home.scaleX / view.scaleX;
  view = { scaleX: factor * view.scaleX, scaleY: factor * view.scaleY, x: x + factor * (view.x - x), y: y + factor * (view.y - y) };
  redraw();
}

function neighboursOf(item) {
  const best = [];
  for (let other = 0; other < count; other++) {
    let sum = 0;
    for (let axis = 0; axis < width; axis++) sum += (points[item * width + axis] - points[other * width + axis]) ** 2;
    if (other !== item && (best.length < NEIGHBOURS || sum < best.at(-1).sum)) {
      best.push({ other, sum });
      best.sort((a, b) => a.sum - b.sum).splice(NEIGHBOURS);
    }
  }
  return best;
}

function traceRegion(item) {
  const [x, y] = pixel(item), a = region(item, across, across);
  pen.beginPath();
  if (up < 0) {
    const reach = view.scaleX * Math.sqrt(a), height = clamp(0.6 * view.scaleY, 2, 12);
    pen.rect(x - reach, y - height / 2, 2 * reach, height);
    return;
  }
  const b = region(item, across, up), c = region(item, up, up), gap = Math.hypot((a - c) / 2, b);
  const radius = (square) => view.scaleX * Math.sqrt(Math.max(square, 0));
  pen.ellipse(x, y, radius((a + c) / 2 + gap), radius((a + c) / 2 - gap), -Math.atan2(2 * b, a - c) / 2, 0, 2 * Math.PI);
}

function drawPoints(visible) {
  const colour = (item) => (shades ? SHADES[shades[item]] : ACCENT), crowd = Math.sqrt(visible.length);
  if (byId("regions").checked && hasRegions() && visible.length <= MOST_REGIONS) {
    const area = (item) => view.scaleX ** 2 * Math.sqrt(region(item, across, across) * region(item, up, up));
    // About how many regions lie on one spot; together they must not hide the dots.
    const depth = () => (10 * visible.reduce((sum, item) => sum + area(item), 0)) / (stage.clientWidth * stage.clientHeight);
    pen.globalAlpha = up < 0 ? 0.25 : clamp(Math.min(0.9 / crowd, 0.5 / depth()), 0.012, 0.2);
    for (const item of visible) { pen.fillStyle = colour(item); traceRegion(item); pen.fill(); }
  }
  const radius = clamp(100 / crowd, 0.7, 4);
  const boldRadius = clamp(100 / Math.sqrt(visible.filter((item) => !isPredicted(item)).length), 0.7, 4);
  for (const item of [...visible].reverse()) { // judged items go on top
    const [x, y] = pixel(item), size = isPredicted(item) ? radius : boldRadius;
    pen.fillStyle = pen.strokeStyle = colour(item);
    pen.globalAlpha = size >= 3 ? 1 : isPredicted(item) ? 0.35 : 0.7;
    if (size < 1.5) pen.fillRect(x - size, y - size, 2 * size, 2 * size);
    else { pen.beginPath(); pen.arc(x, y, size, 0, 2 * Math.PI); pen[isPredicted(item) ? "stroke" : "fill"](); }
  }
  pen.globalAlpha = 1;
}

function drawFocus(item, near) {
  pen.strokeStyle = pen.fillStyle = WARNING;
  if (hasRegions()) { traceRegion(item); pen.lineWidth = 1.5; pen.stroke(); }
  pen.lineWidth = 1;
  for (const other of [item, ...near]) {
    pen.beginPath(); pen.moveTo(...pixel(item)); pen.lineTo(...pixel(other)); pen.stroke();
    pen.beginPath(); pen.arc(...pixel(other), 4, 0, 2 * Math.PI); pen.fill();
  }
}

// Each label or picture is shown if it has room, those in focus first.
function drawNames(visible, focused) {
  const taken = [], spans = [], size = up < 0 ? clamp(view.scaleY, 10, 14) : visible.length <= 40 ? 14 : visible.length <= 150 ? 12 : 11;
  const side = clamp((up < 0 ? 0.28 : 0.5) * Math.sqrt(stage.clientWidth * stage.clientHeight / visible.length), 28, 72), layers = [];
  const claim = (x, y, w, h) => {
    if (taken.some((box) => x < box[2] && box[0] < x + w && y < box[3] && box[1] < y + h)) return false;
    return taken.push([x, y, x + w, y + h]);
  };
  pen.font = size + "px " + getComputedStyle(stage).fontFamily;
  const wanted = byId("names").checked ? visible.slice(0, MOST_TRIES) : [];
  for (const item of new Set([...focused, ...wanted])) {
    const [x, y] = pixel(item), picture = pictures.get(item), isNear = focused.includes(item);
    if (picture) {
      const scale = side / Math.max(picture.width, picture.height), w = scale * picture.width, h = scale * picture.height;
      const share = visible.length <= 60 ? 0.3 : 0.85; // a few pictures may overlap, so that all show
      if (picture.width && (claim(x - share * w / 2, y - share * h / 2, share * w, share * h) || isNear)) layers.push([item, x - w / 2, y - h / 2, w, h]);
      continue;
    }
    const letters = [...labels[item]], text = letters.length > LONGEST_LABEL ? letters.slice(0, LONGEST_LABEL - 1).join("") + "…" : labels[item];
    const w = pen.measureText(text).width * (isNear ? 1.12 : 1), h = 1.15 * size, pad = visible.length > 300 ? 7 : up < 0 ? -2 : 1;
    const beside = [[x + 7, y - h / 2], [x - w - 7, y - h / 2]], above = [[x - w / 2, y - h - 4], [x - w / 2, y + 4]];
    const spots = visible.length > 300 && !isNear ? above.slice(0, 1) : up < 0 ? beside : [...above, ...beside];
    const spot = spots.find(([left, top]) => left > 0 && left + w < stage.clientWidth && claim(left - pad, top - pad / 2, w + 2 * pad, h + pad));
    if (!spot) continue;
    spans.push(Object.assign(document.createElement("span"), { textContent: text, className: isNear ? "near" : "" }));
    Object.assign(spans.at(-1).style, { left: spot[0] + "px", top: spot[1] + "px", fontSize: size + "px", fontStyle: isPredicted(item) ? "italic" : "" });
    if (spans.length >= MOST_LABELS) break;
  }
  pen.strokeStyle = MUTED;
  pen.setLineDash([3, 3]);
  for (const [item, ...box] of layers.reverse()) {
    pen.drawImage(pictures.get(item), ...box);
    if (isPredicted(item)) pen.strokeRect(box[0] - 2, box[1] - 2, box[2] + 4, box[3] + 4);
  }
  byId("labels").replaceChildren(...spans);
}

function drawKey() {
  const w = stage.clientWidth, h = stage.clientHeight, unit = 10 ** Math.floor(Math.log10(160 / view.scaleX));
  const length = unit * [5, 2, 1].find((times) => times * unit * view.scaleX <= 160);
  pen.font = "12px sans-serif";
  pen.fillStyle = MUTED;
  pen.fillRect(w - 14 - length * view.scaleX, h - 14, length * view.scaleX, 1.5);
  pen.textAlign = "right";
  pen.fillText("distance " + Number(length.toPrecision(1)), w - 14, h - 20);
  pen.textAlign = "left";
  pen.fillText("→ dimension " + (across + 1) + (up < 0 ? "   ↑ order" : "   ↑ dimension " + (up + 1)), 12, h - 12);
  if (!shades) return;
  pen.fillText("dimension " + (Number(byId("colour").value) + 1) + ", low to high", 20 + 10 * SHADES.length, h - 30);
  SHADES.forEach((shade, step) => { pen.fillStyle = shade; pen.fillRect(12 + 10 * step, h - 39, 10, 9); });
}

function fillCard(item, near) {
  const card = byId("card"), line = (which, note) => {
    const row = document.createElement("div");
    if (pictures.has(which)) row.append(pictures.get(which).cloneNode());
    row.append(Object.assign(document.createElement("span"), { textContent: labels[which] }));
    row.append(Object.assign(document.createElement("small"), { textContent: note }));
    return row;
  };
  card.hidden = item === null;
  if (item === null) return;
  card.replaceChildren(line(item, isPredicted(item) ? "predicted" : ""), ...near.map(({ other, sum }) => line(other, Math.sqrt(sum).toPrecision(3))));
  const isLeft = pixel(item)[0] > stage.clientWidth / 2;
  Object.assign(card.style, { left: isLeft ? "10px" : "", right: isLeft ? "" : "10px" });
}

function draw() {
  const w = stage.clientWidth, h = stage.clientHeight, visible = [], focus = hovered ?? pinned;
  isDue = false;
  Object.assign(canvas, { width: w * devicePixelRatio, height: h * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  for (let item = 0; item < count; item++) {
    const [x, y] = pixel(item);
    if (x > -20 && x < w + 20 && y > -20 && y < h + 20) visible.push(item);
  }
  const near = focus === null ? [] : neighboursOf(focus), others = near.map(({ other }) => other);
  drawPoints(visible);
  if (focus !== null) drawFocus(focus, others);
  drawNames(visible, focus === null ? [] : [focus, ...others]);
  drawKey();
  fillCard(focus, near);
}

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function itemAt(x, y) {
  let found = null, least = pictures.size ? 30 : 18;
  for (let item = 0; item < count; item++) {
    const [px, py] = pixel(item), gap = Math.hypot(px - x, py - y);
    if (gap < least) [found, least] = [item, gap];
  }
  return found;
}

canvas.onpointerdown = (event) => { drag = { x: event.offsetX, y: event.offsetY, moved: 0 }; canvas.setPointerCapture(event.pointerId); };
canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
  if (drag) {
    view.x += x - drag.x;
    view.y += y - drag.y;
    drag = { x, y, moved: drag.moved + Math.hypot(x - drag.x, y - drag.y) };
  } else if (hovered === (hovered = itemAt(x, y))) return;
  redraw();
};
canvas.onpointerup = (event) => { if (drag?.moved < 4) pinned = itemAt(event.offsetX, event.offsetY); drag = null; redraw(); };
canvas.onpointerleave = canvas.onpointercancel = () => { hovered = drag = null; redraw(); };
canvas.addEventListener("wheel", (event) => { event.preventDefault(); zoom(Math.exp(-clamp(event.deltaY, -100, 100) / 300), event.offsetX, event.offsetY); }, { passive: false });
byId("closer").onclick = () => zoom(1.6);
byId("further").onclick = () => zoom(1 / 1.6);
byId("reset").onclick = window.onresize = reset;
byId("regions").onchange = byId("names").onchange = redraw;
byId("find").oninput = ({ target }) => {
  const text = target.value.trim().toLowerCase(), exact = labels.findIndex((label) => label.toLowerCase() === text);
  const found = exact >= 0 ? exact : labels.findIndex((label) => label.toLowerCase().includes(text));
  pinned = text && found >= 0 ? found : null;
  if (pinned !== null && view.scaleX > home.scaleX) {
    view.x = stage.clientWidth / 2 - view.scaleX * xs[pinned];
    view.y = stage.clientHeight / 2 + view.scaleY * ys[pinned];
  }
  redraw();
};

byId("colour").add(new Option("none", -1));
["across", "up", "colour"].forEach((id, first) => {
  const select = byId(id);
  for (let axis = 0; axis < width; axis++) select.add(new Option(axis + 1, axis, false, axis === first));
  select.onchange = chooseAxes;
  select.parentElement.hidden = width < Math.max(first + 1, 2);
});
chooseAxes();
draw();
