// The items, and what can be asked of them: neighbours, and matches for a search.
const NEIGHBOURS = 5;

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const unpack = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const span = (values) => values.reduce(([low, high], v) => [v < low ? v : low, v > high ? v : high], [Infinity, -Infinity]);
const percent = (share) => Math.round(100 * share) + "%";

const data = JSON.parse(byId("data").textContent);
const { labels, width, regionWidth } = data, count = labels.length, shortLabels = data.shortLabels ?? labels;
const points = unpack(data.points), regions = unpack(data.regions);
const pictures = new Map(Object.entries(data.pictures).map(([item, src]) => [Number(item), element("img", { src, alt: "" })]));

const isPredicted = (item) => item >= data.judged;
const column = (axis) => labels.map((_, item) => points[item * width + axis]);
const region = (item, a, b) => regions[(item * regionWidth + a) * regionWidth + b];

// Whatever can colour the map: attributes, sparse dimensions, and the map's own axes.
const colourings = [
  ...data.colourings.map((own) => ({ ...own, values: unpack(own.values) })),
  ...data.shares.map((_, axis) => ({ name: "Dimension " + (axis + 1), get values() { return column(axis); } })),
];

function ranks(values) {
  const result = new Array(count);
  [...values.keys()].sort((a, b) => values[a] - values[b]).forEach((item, rank) => { result[item] = rank; });
  return result;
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

const plain = (text) => text.normalize("NFKC").toLowerCase().replaceAll("\\", "/").replace(/[\s_-]+/g, " ").trim();
let plainLabels;

// Return the items whose labels hold the text, the closest match first, and whether one is clearly meant.
function matchesOf(text) {
  plainLabels ??= labels.map(plain);
  const wanted = plain(text), found = [];
  plainLabels.forEach((label, item) => {
    if (!label.includes(wanted) && !plain(shortLabels[item]).includes(wanted)) return;
    const name = label.split("/").at(-1), words = name.split(/[^\p{L}\p{N}]+/u);
    const tests = [labels[item] === text.trim(), label === wanted, [name, name.replace(/\.\w+$/, ""), plain(shortLabels[item])].includes(wanted),
      words.includes(wanted), name.startsWith(wanted), true];
    found.push({ item, grade: tests.indexOf(true) });
  });
  const order = new Intl.Collator(undefined, { numeric: true }).compare;
  found.sort((a, b) => a.grade - b.grade || order(labels[a.item], labels[b.item]));
  const isClear = found.length === 1 || (found.length > 1 && found[0].grade < Math.min(found[1].grade, 4));
  return { items: found.map(({ item }) => item), isClear };
}
