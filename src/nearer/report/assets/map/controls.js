// The reader's side: the controls, pointing, keys, the card, saving and printing.
const MOST_MATCHES = 12, LEAST_ZOOM = 0.3, MOST_ZOOM = 5000;
const stage = byId("stage"), card = byId("card");
let shown = null, hovered = null, pinned = null, drawing = Promise.all([...pictures.values()].map((own) => own.decode()));

// The canvas is also what is printed and saved as PNG, so it needs more pixels than most screens have.
window.devicePixelRatio = Math.max(devicePixelRatio, 2);
Bokeh.logger.set_level("warn");

const focused = () => hovered ?? pinned;

function redraw() {
  drawing = drawing.then(async () => {
    const across = Number(byId("across").value), up = Number(byId("up").value), earlier = shown;
    const scene = sceneOf({ across, up, pinned, colouring: colourings[byId("colour").value],
      hasRegions: byId("regions").checked, hasLabels: byId("names").checked, hasArrows: byId("arrows").checked });
    const view = earlier?.scene.across === across && earlier.scene.up === up ? earlier.view : homeOf(scene);
    const share = `${percent(data.shares[across] + (data.shares[up] ?? 0))} of the variance of the items' positions in ${width > 2 ? "all " + width : "both"} dimensions.`;
    byId("share").textContent = up < 0 ? (width > 1 ? `This axis carries ${share} ` : "") + "Items stand above one another in their order." : width > 2 ? `These two axes carry ${share}` : "";
    stage.style.minHeight = up < 0 && count <= data.allLabelled ? (pictures.size ? 24 : 15) * count + 90 + "px" : "";
    byId("viewer").style.setProperty("--key", keyHeight(scene.colouring?.categories, stage.clientWidth) + "px");
    earlier?.remove();
    shown = await plotScene(stage, scene, view, { sizing_mode: "stretch_both", focus: focused, onPaint });
    const at = (event) => itemAt(event.sx, event.sy);
    shown.plot.on_event("tap", (event) => pin(at(event)));
    shown.plot.on_event("doubletap", (event) => pin(at(event)));
    // Bokeh's own pinch zooms by the number of events, not by how far the fingers spread.
    let start;
    shown.plot.on_event("pinchstart", ({ x, y }) => { start = [shown.view, [x, y]]; });
    shown.plot.on_event("pinch", ({ scale }) => zoomBy(scale, ...start));
    shown.plotView.canvas_view.events_el.tabIndex = -1; // the stage has the focus, and outlives the plot
    shown.repaint();
  });
}

function onPaint(own, before) {
  const { view, plotView, layout } = own;
  if (own !== shown) return;
  // Until they zoom in, a finger that moves up or down scrolls the page.
  plotView.canvas_view.events_el.style.touchAction = view.zoom > 1.05 ? "none" : "pan-y";
  const zoom = clamp(view.zoom, LEAST_ZOOM, MOST_ZOOM);
  if (Math.abs(zoom / view.zoom - 1) > 1e-6) own.look({ ...before, zoom });
  else if (pinned !== null && Math.abs(view.zoom / before.zoom - 1) > 1e-6) own.look(holding(pinned, view));
  stage.setAttribute("aria-label", `The map. Items in view: ${layout.visible.length}`);
  fillCard();
}

// Return the nearest view in which the item is well inside the frame.
function holding(item, view) {
  const [w, h] = extentOf(shown.scene, shown.frame, view.zoom), x = shown.scene.xs[item], y = shown.scene.ys[item];
  return { zoom: view.zoom, x: clamp(view.x, x - 0.45 * w, x + 0.45 * w), y: clamp(view.y, y - 0.47 * h, y + 0.47 * h) };
}

// Zoom a view about a spot, which by default is the chosen item, or else the centre.
function zoomBy(factor, view = shown.view, [x, y] = pinned === null ? [view.x, view.y] : [shown.scene.xs[pinned], shown.scene.ys[pinned]]) {
  const zoom = clamp(factor * view.zoom, LEAST_ZOOM, MOST_ZOOM), kept = view.zoom / zoom;
  shown.look({ zoom, x: x + kept * (view.x - x), y: y + kept * (view.y - y) });
}

function panBy(right, upward) {
  const { view } = shown, [w, h] = extentOf(shown.scene, shown.frame, view.zoom);
  shown.look({ ...view, x: view.x + 0.15 * right * w, y: view.y + 0.15 * upward * h });
}

function itemAt(x, y) {
  if (!shown?.layout || !shown.frame.contains(x, y)) return null;
  const box = shown.layout.boxes.find((own) => x >= own.x && x <= own.x + own.w && y >= own.y && y <= own.y + own.h);
  let found = box?.item ?? null, least = box ? 0 : 20;
  for (const item of shown.layout.visible) {
    const [px, py] = shown.pixel(item), gap = Math.hypot(px - x, py - y);
    if (gap < least) [found, least] = [item, gap];
  }
  return found;
}

function pin(item) {
  pinned = shown.scene.pinned = item;
  hovered = null;
  if (item !== null && !shown.frame.contains(...shown.pixel(item))) shown.look({ ...shown.view, x: shown.scene.xs[item], y: shown.scene.ys[item] });
  shown.repaint();
}

function hover(item) {
  if (hovered !== (hovered = item)) shown.repaint();
}

function step(by) {
  const order = ranks(shown.scene.xs), rank = pinned === null ? (by > 0 ? 0 : -1) : order[pinned] + by;
  pin(order.indexOf((rank + count) % count));
}

function itemButton(item, note = "") {
  const button = element("button", { type: "button", title: labels[item], onclick: () => { pin(item); stage.focus({ preventScroll: true }); } });
  if (pictures.has(item)) button.append(pictures.get(item).cloneNode());
  button.append(element("span", { textContent: shortLabels[item] }), element("small", { textContent: note }));
  return button;
}

function fillCard() {
  const item = focused();
  card.hidden = item === null;
  if (item === null) return;
  if (card.item !== (card.item = item)) {
    const known = colourings.filter((own) => own.directions && !Number.isNaN(own.values[item])).slice(0, 5)
      .map(({ name, values, categories }) => `${name}: ${categories?.[values[item]] ?? Number(values[item].toPrecision(4))}`);
    const title = itemButton(item, isPredicted(item) ? "predicted" : "");
    title.querySelector("span").textContent = labels[item];
    card.replaceChildren(title, element("p", { textContent: [...known, "Nearest, with distances:"].join("\n") }),
      ...neighboursOf(item).map(({ other, sum }) => itemButton(other, Math.sqrt(sum).toFixed(2))));
  }
  // It stands on the side away from its item, and lets the pointer through until that is kept.
  card.className = (shown.pixel(item)[0] > stage.clientWidth / 2 ? "left" : "right") + (item === pinned ? " kept" : "");
}

function find() {
  const text = byId("find").value, { items, isClear } = plain(text) ? matchesOf(text) : { items: [] };
  const listed = items.slice(0, MOST_MATCHES), rest = items.length - listed.length;
  const status = !plain(text) ? "" : !items.length ? `No item matches “${text.trim()}”.` : items.length > 1 ? `${items.length.toLocaleString("en")} items match:` : "";
  byId("matches").replaceChildren(status, ...(items.length > 1 ? listed.map((item) => itemButton(item)) : []), rest ? ` and ${rest.toLocaleString("en")} more` : "");
  pin(isClear ? items[0] : null);
  return items;
}

function download(name, blob) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

function picture() {
  const { canvas } = shown.plotView.export("png"), copy = element("canvas", { width: canvas.width, height: canvas.height }), pen = copy.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, copy.width, copy.height);
  pen.drawImage(canvas, 0, 0);
  return copy;
}

// The page's own plot is a canvas, so a copy is drawn with Bokeh's SVG back end.
async function saveSvg() {
  const room = element("div", { className: "offstage" }), { promise: painted, resolve } = Promise.withResolvers();
  room.style.width = stage.clientWidth + "px";
  document.body.append(room);
  const size = { width: stage.clientWidth, height: stage.clientHeight };
  const copy = await plotScene(room, shown.scene, shown.view, { output_backend: "svg", focus: () => pinned, onPaint: resolve, ...size });
  await painted;
  await copy.plotView.ready;
  download("map.svg", await copy.plotView.export("svg").to_blob());
  copy.remove();
  room.remove();
}

const KEYS = {
  ArrowLeft: () => panBy(-1, 0), ArrowRight: () => panBy(1, 0), ArrowUp: () => panBy(0, 1), ArrowDown: () => panBy(0, -1),
  "+": () => zoomBy(1.6), "=": () => zoomBy(1.6), "-": () => zoomBy(1 / 1.6), 0: () => shown.look(homeOf(shown.scene)),
  n: () => step(1), p: () => step(-1), Escape: () => pin(null),
};
const whenDrawn = (action) => () => drawing.then(action);

stage.onkeydown = (event) => {
  const key = event.key.length > 1 ? event.key : event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  KEYS[key]();
};
stage.onpointermove = ({ pointerType, buttons, clientX, clientY }) => {
  const { left, top } = stage.getBoundingClientRect();
  if (pointerType === "mouse" && !buttons) hover(itemAt(clientX - left, clientY - top));
};
let stageWidth = stage.clientWidth;
window.onresize = () => { if (stageWidth !== (stageWidth = stage.clientWidth) && shown?.scene.colouring?.categories) redraw(); }; // for the key's columns
stage.onpointerleave = () => hover(null);
for (const [id, key] of [["closer", "+"], ["further", "-"], ["reset", "0"]]) byId(id).onclick = whenDrawn(KEYS[key]);
byId("find").oninput = whenDrawn(find);
byId("find").onkeydown = ({ key }) => { if (key === "Enter") pin(find()[0] ?? null); };
byId("png").onclick = whenDrawn(() => picture().toBlob((blob) => download("map.png", blob)));
byId("svg").onclick = whenDrawn(saveSvg);
// The paper has another width than the screen. One picture of the whole view scales as one.
window.onbeforeprint = matchMedia("print").onchange = () => { byId("printed").replaceChildren(picture()); };

byId("colour").add(new Option("none", -1));
colourings.forEach(({ name, isRelated }, at) => byId("colour").add(new Option(name, at, false, at === 0 && Boolean(isRelated))));
["across", "up"].forEach((id, first) => {
  const select = byId(id), other = byId(first ? "across" : "up");
  for (let axis = 0; axis < width; axis++) select.add(new Option(axis + 1, axis, false, axis === first));
  select.parentElement.hidden = width < 2;
  select.onchange = () => {
    if (other.value === select.value) other.value = select.value === "0" ? 1 : 0;
    redraw();
  };
});
byId("arrows").parentElement.hidden = width < 2 || !colourings.some((own) => own.directions);
for (const id of ["colour", "regions", "names", "arrows"]) byId(id).onchange = redraw;
byId("up").add(new Option("none", -1, false, data.isLine));
redraw();
