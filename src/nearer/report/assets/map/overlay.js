// What is drawn over the dots, in pixels: labels, pictures, the attributes' arrows, and the chosen item.
// It is a Bokeh annotation, so it follows every pan and zoom, and goes into every export.
const { ink: INK, muted: MUTED, accent: ACCENT, warning: WARNING } = data.colours;
const FONT = "Helvetica, Arial, sans-serif", MOST_TRIES = 700, MOST_ARROWS = 8;
const ruler = document.createElement("canvas").getContext("2d");

const { Annotation, AnnotationView } = Bokeh.require("models/annotations/annotation");
class OverlayView extends AnnotationView {
  _paint(pen) { this.model.painter(pen, this); }
}
class Overlay extends Annotation {
  static { this.prototype.default_view = OverlayView; }
}

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

const nearestIn = ({ x, y, w, h }, spot) => [clamp(spot[0], x + 1, x + w - 1), clamp(spot[1], y + 1, y + h - 1)];
const gapTo = (box, spot) => Math.hypot(...nearestIn(box, spot).map((own, at) => own - spot[at]));

// Each attribute's direction in the shown plane. Its length is how well the plane alone predicts it.
function arrowsOf(scene, frame) {
  if (!scene.hasArrows || scene.up < 0) return [];
  const axes = [scene.across, scene.up], radius = 0.42 * Math.min(frame.width, frame.height);
  const arrows = colourings.flatMap((own) => (own.directions ?? []).map(({ name, correlations }) => {
    const [dx, dy] = axes.map((axis) => correlations[axis] / Math.sqrt(data.shares[axis] || 1));
    const length = Math.min(Math.hypot(...axes.map((axis) => correlations[axis])), 1), factor = radius * length / (Math.hypot(dx, dy) || 1);
    const isKeyed = own === scene.colouring && own.categories?.length > 2; // the key names the attribute
    return { name: isKeyed ? name.slice(own.name.length + 2) : name, length, dx: factor * dx, dy: -factor * dy, isChosen: own === scene.colouring, isRelated: own.isRelated };
  }));
  return arrows.filter((own) => own.isChosen || (own.isRelated && own.length >= data.shortestArrow))
    .sort((a, b) => b.isChosen - a.isChosen || b.length - a.length);
}

// Find a place for every label or picture in view. In a crowd, only for those with room beside their dot.
function layOut(scene, frame, pixel, shrink = 1) {
  const visible = [], isLine = scene.up < 0;
  for (let item = 0; item < count; item++) if (frame.contains(...pixel(item))) visible.push(item);
  const room = new Room(frame), showsAll = visible.length <= data.allLabelled;
  const [wide, high] = [0, 1].map((at) => span(visible.map((item) => pixel(item)[at]))).map(([low, far]) => Math.max(far - low, 0) + 200);
  const area = Math.min(wide, frame.width) * Math.min(high, frame.height); // that the labels will share
  const size = Math.round(shrink * clamp(Math.sqrt(area / visible.length) / 6.5, 10, 14));
  const side = shrink * (showsAll ? clamp(0.46 * Math.sqrt(area / visible.length), 16, 84) : 34);
  const claim = (x, y, w, h, mustShow) => (mustShow ? [24, 80, 1e4] : [7]).reduce((spot, reach) => spot ?? room.claim(x, y, w, h, reach, isLine ? 3 : 0.01), null);
  const clearance = clamp(Math.sqrt(area / visible.length) / 12, 4, 9);
  if (showsAll) for (const item of visible) room.take(pixel(item)[0] - clearance, pixel(item)[1] - clearance, 2 * clearance, 2 * clearance);

  const wanted = arrowsOf(scene, frame), arrows = wanted.slice(0, MOST_ARROWS), [x0, y0] = pixel(null);
  for (const { dx, dy } of arrows) {
    room.take(x0 + dx - 5, y0 + dy - 5, 10, 10);
    room.avoid([x0, y0], [x0 + dx, y0 + dy]);
  }
  for (const arrow of arrows.filter(({ dx, dy }) => frame.contains(x0 + dx, y0 + dy))) {
    const w = textWidth(arrow.name, "bold 13px " + FONT) + 6, spot = claim(x0 + arrow.dx, y0 + arrow.dy, w, 16, true);
    arrow.box = spot && { item: null, x: spot[0], y: spot[1], w, h: 16, anchor: [x0, y0] };
  }

  // Where all are shown, the most crowded choose first, so that the others give way outwards.
  const crowding = (item) => visible.reduce((sum, other) => sum + 1 / (900 + (pixel(item)[0] - pixel(other)[0]) ** 2 + (pixel(item)[1] - pixel(other)[1]) ** 2), 0);
  const chosen = showsAll || scene.pinned === null ? [] : [scene.pinned, ...neighboursOf(scene.pinned).map(({ other }) => other)].filter((item) => frame.contains(...pixel(item)));
  const others = showsAll ? visible.map((item) => [crowding(item), item]).sort((a, b) => b[0] - a[0]).map(([, item]) => item) : visible.slice(0, MOST_TRIES);
  const boxes = [];
  for (const item of new Set([...chosen, ...(scene.hasLabels ? others : [])])) {
    const picture = pictures.get(item), font = (isPredicted(item) ? "italic " : "") + size + "px " + FONT, [x, y] = pixel(item);
    const scale = picture && side / Math.max(picture.naturalWidth, picture.naturalHeight);
    const [w, h] = picture ? [scale * picture.naturalWidth + 2, scale * picture.naturalHeight + 2] : [textWidth(shortLabels[item], font) + 6, 1.15 * size];
    if (!showsAll && !chosen.includes(item) && room.isTaken(x, y)) continue;
    if (!showsAll) room.take(x - 3, y - 3, 6, 6);
    const spot = claim(x, y, w, h, showsAll || chosen.includes(item));
    if (!spot) continue;
    const box = { item, x: spot[0], y: spot[1], w, h, font, picture, anchor: [x, y] }, gap = gapTo(box, [x, y]);
    // A line also tells whose label it is, where another dot is about as near.
    box.hasLeader = gap > 12 || (showsAll && visible.some((other) => other !== item && gapTo(box, pixel(other)) < gap + 8));
    boxes.push(box);
    room.avoid([x, y], nearestIn(box, [x, y]));
    if (!showsAll) room.take(spot[0] - 6, spot[1] - 6, w + 12, h + 12);
  }
  if (showsAll && scene.hasLabels && boxes.length < visible.length && shrink > 0.6) return layOut(scene, frame, pixel, 0.85 * shrink);
  return { boxes, arrows, nArrows: wanted.length, visible, showsAll };
}

// Move each box as its item has moved.
function follow({ boxes, arrows }, pixel) {
  for (const box of [...boxes, ...arrows.flatMap((own) => own.box ?? [])]) {
    const anchor = pixel(box.item);
    Object.assign(box, { x: box.x + anchor[0] - box.anchor[0], y: box.y + anchor[1] - box.anchor[1], anchor });
  }
}

function stroke(pen, colour, lineWidth, ...corners) {
  Object.assign(pen, { strokeStyle: colour, lineWidth });
  pen.beginPath();
  corners.forEach((corner, at) => pen[at ? "lineTo" : "moveTo"](...corner));
  pen.stroke();
}

function write(pen, text, { x, y, h }, font, colour) {
  Object.assign(pen, { font, fillStyle: colour, textAlign: "left", textBaseline: "alphabetic" });
  pen.fillText(text, x + 3, y + 0.78 * h);
}

// A ring, since the colour within it has a meaning.
function ring(pen, [x, y], radius, colour, lineWidth) {
  Object.assign(pen, { strokeStyle: colour, lineWidth });
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

function paintOverlay(pen, scene, frame, pixel, { boxes, arrows, showsAll }, focus) {
  const near = focus === null ? [] : [focus, ...neighboursOf(focus).map(({ other }) => other)], [x0, y0] = pixel(null);
  const leader = (box) => stroke(pen, INK, 0.6, pixel(box.item), nearestIn(box, pixel(box.item)));
  pen.save();
  pen.beginPath();
  pen.rect(frame.x0, frame.y0, frame.width, frame.height);
  pen.clip();
  for (const box of boxes) {
    if (box.hasLeader && !box.picture) leader(box);
    if (!showsAll) ring(pen, pixel(box.item), 3.5, INK, 0.8);
  }
  for (const { dx, dy, isChosen, box, name } of arrows) {
    const colour = isChosen ? INK : MUTED, tip = [x0 + dx, y0 + dy], angle = Math.atan2(dy, dx);
    const barb = (turn) => [tip[0] - 9 * Math.cos(angle + turn), tip[1] - 9 * Math.sin(angle + turn)];
    stroke(pen, colour, 1.8, [x0, y0], tip);
    stroke(pen, colour, 1.8, barb(0.4), tip, barb(-0.4));
    if (box) write(pen, name, box, "bold 13px " + FONT, colour);
  }
  for (const other of near) {
    stroke(pen, WARNING, 1, pixel(focus), pixel(other));
    ring(pen, pixel(other), other === focus ? 8 : 6, WARNING, other === focus ? 2.5 : 1.3);
  }
  for (const box of boxes) {
    const { item, x, y, w, h, picture } = box, isNear = near.includes(item);
    if (picture) pen.drawImage(picture, x + 1, y + 1, w - 2, h - 2);
    else {
      pen.fillStyle = showsAll ? "rgba(255, 255, 255, 0.45)" : "rgba(255, 255, 255, 0.8)";
      pen.fillRect(x, y, w, h);
      write(pen, shortLabels[item], box, box.font, isNear ? WARNING : INK);
    }
    if (picture && (isNear || isPredicted(item) || scene.colouring)) {
      pen.setLineDash(isPredicted(item) ? [3, 3] : []);
      stroke(pen, isNear ? WARNING : scene.colourOf(item), 2, [x + 1, y + 1], [x + w - 1, y + 1], [x + w - 1, y + h - 1], [x + 1, y + h - 1], [x + 1, y]);
      pen.setLineDash([]);
    }
  }
  boxes.filter((box) => box.picture && box.hasLeader).forEach(leader); // or other pictures would hide it
  pen.restore();
}
