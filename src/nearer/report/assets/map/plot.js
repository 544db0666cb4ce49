// A Bokeh plot of a scene: which axes and colours are shown, and which part of the map is in view.
const MOST_REGIONS = 300, PAUSE = 120, NO_VALUE = data.colours.noValue;

// Bokeh would read these delimiters as TeX.
const asText = (text) => text.replace(/[$\\]/g, "$&\u200b");
// However many regions overlap, together they are no darker than this tint.
const pale = (colour) => "#" + colour.slice(1).match(/../g).map((own) => Math.round(178 + 0.3 * parseInt(own, 16)).toString(16)).join("");
const axisTitle = (axis) => "Dimension " + (axis + 1) + (width > 1 ? ` (${percent(data.shares[axis])} of variance)` : "");

function colourer(colouring) {
  if (!colouring) return () => ACCENT;
  const { values, categories } = colouring, [low, high] = colouring.range ?? span(values), { shades, kinds } = data.colours;
  const colour = (value) => (categories ? kinds[value % kinds.length] : shades[Math.round((shades.length - 1) * clamp((value - low) / (high - low || 1), 0, 1))]);
  return (item) => (Number.isNaN(values[item]) ? NO_VALUE : colour(values[item]));
}

function sceneOf(choices) {
  const xs = column(choices.across); // on a line, items stand above one another in their order
  const ys = choices.up < 0 ? ranks(xs) : column(choices.up);
  return { ...choices, xs, ys, xSpan: span(xs), ySpan: span(ys), colourOf: colourer(choices.colouring) };
}

// A view is a centre and a zoom. At a zoom of 1 the whole map fits any frame.
const homeOf = ({ xSpan, ySpan }) => ({ x: (xSpan[0] + xSpan[1]) / 2, y: (ySpan[0] + ySpan[1]) / 2, zoom: 1 });

function extentOf({ xSpan, ySpan, up }, frame, zoom) {
  const w = 1.3 * (xSpan[1] - xSpan[0] || 1) / zoom, h = (up < 0 ? count + 1 + 0.02 * count : 1.2 * (ySpan[1] - ySpan[0])) / zoom;
  const perPixel = Math.max(w / frame.width, h / frame.height);
  return up < 0 ? [w, h] : [perPixel * frame.width, perPixel * frame.height];
}

function addRegions(plot, { across, up, xs, ys, colourOf }) {
  const fill_color = labels.map((_, item) => pale(colourOf(item))), look = { fill_color, line_color: null };
  if (up < 0) {
    const reach = (item) => Math.sqrt(region(item, across, across));
    return plot.hbar({ y: ys, height: 0.55, left: xs.map((x, item) => x - reach(item)), right: xs.map((x, item) => x + reach(item)), ...look });
  }
  const each = (measure) => xs.map((_, item) => measure(region(item, across, across), region(item, across, up), region(item, up, up)));
  const diameter = (sign) => each((a, b, c) => 2 * Math.sqrt(Math.max((a + c) / 2 + sign * Math.hypot((a - c) / 2, b), 0)));
  const angle = each((a, b, c) => Math.atan2(2 * b, a - c) / 2);
  return plot.ellipse({ x: xs, y: ys, width: diameter(1), height: diameter(-1), angle, fill_alpha: 0.3, ...look });
}

function addDots(plot, { xs, ys, colouring, colourOf }) {
  const { markers } = data.colours, categories = colouring?.categories, values = colouring?.values, key = new Map();
  const groups = Map.groupBy(labels.keys(), (item) => (isPredicted(item) ? "predicted " : "judged ") + (categories ? values[item] : ""));
  for (const items of [...groups.values()].reverse()) { // judged items go on top
    const isHollow = isPredicted(items[0]), code = categories ? values[items[0]] : 0, colours = items.map(colourOf);
    const size = clamp(220 / Math.sqrt(isHollow ? count : data.judged), 2, 8);
    const dots = plot.scatter({ x: items.map((item) => xs[item]), y: items.map((item) => ys[item]), size, marker: markers[code % markers.length || 0],
      fill_color: isHollow ? null : colours, line_color: isHollow ? colours : null, alpha: size < 4 ? 0.6 : 1 });
    key.set(code, dots);
  }
  return [...key].map(([code, dots]) => ({ code, dots })).sort((a, b) => (a.code + 1 || Infinity) - (b.code + 1 || Infinity));
}

const keyColumns = (names, pixels) => Math.max(Math.floor((pixels - 80) / (30 + Math.max(50, ...names.map((name) => textWidth(name, "13px " + FONT))))), 1);
// The stage grows by this many pixels, so that a long key does not squeeze the map.
const keyHeight = (names, pixels) => (names ? 21 * (Math.ceil((names.length + 1) / keyColumns(names, pixels)) - 1) : 0);

function addKey(plot, { colouring }, key, pixels) {
  if (!colouring) return;
  const look = { title: asText(colouring.name), title_text_font_style: "bold", title_text_color: INK, padding: 2, margin: 2 };
  if (!colouring.categories) {
    const [low, high] = colouring.range ?? span(colouring.values), color_mapper = new Bokeh.LinearColorMapper({ palette: data.colours.shades, low, high: high > low ? high : low + 1 });
    plot.add_layout(new Bokeh.ColorBar({ color_mapper, width: 220, height: 9, location: "top_left", ...look }), "above");
    return;
  }
  const names = key.map(({ code }) => colouring.categories[code] ?? "no value");
  const items = key.map(({ dots }, at) => new Bokeh.LegendItem({ label: { value: asText(names[at]) }, renderers: [dots] }));
  const ncols = Math.min(keyColumns(colouring.categories, pixels), items.length);
  plot.add_layout(new Bokeh.Legend({ items, ncols, location: "top_left", border_line_color: null, spacing: 0, label_standoff: 0, ...look }), "above");
}

// Draw the scene in an element. `onPaint` hears of each new view and layout, and `focus` says which item stands out.
async function plotScene(target, scene, view, { focus, onPaint = () => {}, ...settings }) {
  const pan = new Bokeh.PanTool(), wheel = new Bokeh.WheelZoomTool({ modifiers: { ctrl: true }, zoom_on_axis: false, maintain_focus: false });
  const [x_range, y_range] = [scene.xSpan, scene.ySpan].map(([low, high]) => new Bokeh.Range1d({ start: low - 1, end: high + 1 }));
  const plot = Bokeh.Plotting.figure({ x_range, y_range, tools: [pan, wheel], active_drag: pan, active_scroll: wheel, toolbar_location: null, context_menu: null,
    x_axis_label: axisTitle(scene.across), y_axis_label: scene.up < 0 ? null : axisTitle(scene.up), outline_line_color: null, min_border: 10, min_border_left: scene.up < 0 ? 10 : 58, lod_threshold: 5000, ...settings });
  for (const axis of [...plot.xaxes, ...plot.yaxes]) {
    axis.setv({ axis_label_text_font_style: "normal", axis_label_text_color: INK, axis_line_color: MUTED, major_tick_line_color: MUTED, minor_tick_line_color: null, major_tick_in: 0 });
  }
  plot.yaxes[0].visible = scene.up >= 0;
  plot.xgrids[0].visible = scene.up < 0;
  plot.ygrids[0].visible = false;
  const shaded = scene.hasRegions && Math.max(scene.across, scene.up) < regionWidth ? addRegions(plot, scene) : null;
  if (shaded) shaded.visible = count <= MOST_REGIONS;
  addKey(plot, scene, addDots(plot, scene), target.clientWidth);
  const note = new Bokeh.Title({ text: " ", align: "right", text_font_size: "11px", text_font_style: "normal", text_color: MUTED, standoff: 0 });
  plot.add_layout(note, "below");

  const shown = { scene, view, plot }, overlay = new Overlay({ level: "overlay" });
  let frame, size, choice, place, overlayView;
  shown.look = (wanted) => {
    const [w, h] = extentOf(scene, frame, wanted.zoom);
    x_range.setv({ start: wanted.x - w / 2, end: wanted.x + w / 2 });
    y_range.setv({ start: wanted.y - h / 2, end: wanted.y + h / 2 });
    shown.view = wanted;
    overlayView.request_paint();
  };
  overlay.painter = (pen, own) => {
    overlayView = own;
    frame = shown.frame = own.plot_view.frame.bbox;
    if (!frame.width || !frame.height) return;
    if (size !== (size = frame.width + " " + frame.height)) return queueMicrotask(() => shown.look(shown.view));
    const { x_scale, y_scale } = own.coordinates, zoom = extentOf(scene, frame, 1)[0] / (x_range.end - x_range.start), before = shown.view;
    shown.view = { x: (x_range.start + x_range.end) / 2, y: (y_range.start + y_range.end) / 2, zoom };
    // Rounded, so that one view always gives one layout. The item null is the origin.
    shown.pixel = (item) => [x_scale.compute(scene.xs[item] ?? 0), y_scale.compute(scene.ys[item] ?? 0)].map((own) => Math.round(8 * own) / 8);
    if (choice !== (choice = size + " " + scene.pinned)) shown.isStale = true;
    if (place !== (place = JSON.stringify(shown.view))) {
      // While the view moves, labels keep to their dots. Placing them anew at each frame would make them jump.
      clearTimeout(shown.pause);
      shown.pause = !shown.isStale && setTimeout(() => { shown.isStale = true; shown.pause = null; own.request_paint(); }, PAUSE);
    }
    if (shown.isStale) Object.assign(shown, { layout: layOut(scene, frame, shown.pixel), isStale: false });
    follow(shown.layout, shown.pixel);
    paintOverlay(pen, scene, frame, shown.pixel, shown.layout, focus());
    const { boxes, visible, arrows, nArrows } = shown.layout, remarks = [];
    if (scene.hasLabels && boxes.length < visible.length) remarks.push(`${boxes.length} of ${visible.length.toLocaleString("en")} items in view are labelled`);
    if (arrows.length < nArrows) remarks.push(`${arrows.length} of ${nArrows} arrows`);
    queueMicrotask(() => {
      note.text = remarks.join("; ") || " ";
      if (shaded) shaded.visible = visible.length <= MOST_REGIONS;
      onPaint(shown, before);
    });
  };
  plot.add_layout(overlay);
  shown.plotView = await Bokeh.Plotting.show(plot, target);
  shown.repaint = () => overlayView?.request_paint();
  shown.remove = () => { clearTimeout(shown.pause); shown.plotView.remove(); plot.document.clear(); };
  return shown;
}
