// Free room in a frame, for labels that must not overlap. label_room.py does the same for still figures.
const CELL = 2; // pixels
const TAKEN = 1000, PRICE_OF_A_LINE = 25; // a cell that a line crosses holds 1, and costs as a detour would

class Room {
  constructor({ x0, y0, width, height }) {
    Object.assign(this, { x0, y0, columns: Math.floor(width / CELL), rows: Math.floor(height / CELL) });
    this.taken = new Uint16Array(this.columns * this.rows);
  }

  take(left, top, w, h) {
    const from = clamp(Math.floor((left - this.x0) / CELL), 0, this.columns), to = clamp(Math.ceil((left + w - this.x0) / CELL), 0, this.columns);
    const last = Math.min(Math.ceil((top + h - this.y0) / CELL), this.rows);
    for (let row = Math.max(Math.floor((top - this.y0) / CELL), 0); row < last; row++) this.taken.fill(TAKEN, row * this.columns + from, row * this.columns + to);
  }

  cellAt(x, y) {
    return clamp(Math.floor((y - this.y0) / CELL), 0, this.rows - 1) * this.columns + clamp(Math.floor((x - this.x0) / CELL), 0, this.columns - 1);
  }

  isTaken(x, y) {
    return this.taken[this.cellAt(x, y)] === TAKEN;
  }

  // Mark a line, which labels cover only where they must.
  avoid([x, y], [toX, toY]) {
    for (let step = 0, steps = Math.hypot(toX - x, toY - y); step < steps; step++) this.taken[this.cellAt(x + (toX - x) * step / steps, y + (toY - y) * step / steps)] ||= 1;
  }

  // Take the free box that is nearest to (x, y) and within reach, and return its corner. `upright` makes vertical moves dearer.
  claim(x, y, w, h, reach, upright) {
    const across = Math.ceil(w / CELL), down = Math.ceil(h / CELL), cx = (x - this.x0) / CELL, cy = (y - this.y0) / CELL, far = reach / CELL;
    const left = Math.max(Math.floor(cx - across - far), 0), top = Math.max(Math.floor(cy - down - far), 0);
    const columns = Math.min(Math.ceil(cx + across + far), this.columns) - left, rows = Math.min(Math.ceil(cy + down + far), this.rows) - top;
    if (columns < across || rows < down) return null;
    const stride = columns + 1, sums = new Int32Array(stride * (rows + 1)); // of the cells above and to the left
    for (let row = 0; row < rows; row++) {
      for (let at = 0, sum = 0; at < columns; at++) {
        sum += this.taken[(top + row) * this.columns + left + at];
        sums[(row + 1) * stride + at + 1] = sums[row * stride + at + 1] + sum;
      }
    }
    let best = null, least = Infinity;
    for (let row = 0; row + down <= rows; row++) {
      const dy = Math.abs(top + row + down / 2 - cy);
      for (let at = 0, corner = row * stride; at + across <= columns; at++, corner++) {
        const covered = sums[corner + down * stride + across] + sums[corner] - sums[corner + down * stride] - sums[corner + across];
        if (covered >= TAKEN) continue;
        const dx = Math.abs(left + at + across / 2 - cx);
        const cost = Math.max(dx - across / 2, 0) ** 2 + Math.max(dy - down / 2, 0) ** 2 + 0.01 * dx * dx + upright * dy * dy + PRICE_OF_A_LINE * covered;
        if (cost < least) [least, best] = [cost, [this.x0 + CELL * (left + at), this.y0 + CELL * (top + row)]];
      }
    }
    if (best) this.take(...best, w, h);
    return best;
  }
}
