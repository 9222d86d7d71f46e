// The pattern that can be turned. It draws into a depth buffer of its own, which needs no graphics
// driver and tells which node is under the pointer. apab/report/globe.py writes its data.

const RADIAN = Math.PI / 180;
const AXIS_LENGTH = 1.12;
const DARKEST = 0.72;
const BAR_ROOM = 78;
const INK = "#5b6573";

const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const fixed = (value, digits) => value.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−");

async function readMesh(data) {
  const packed = new Blob([bytesOf(data.nodes)]).stream();
  const unpacked = new Response(packed.pipeThrough(new DecompressionStream("deflate")));
  const planes = new Uint16Array(await unpacked.arrayBuffer());
  const count = planes.length / 3;
  const levels = planes.subarray(2 * count);
  const radii = Float32Array.from(levels, (n) => Math.min((n * data.gainStep) / (data.top - data.floor), 1));
  const directions = new Float32Array(3 * count);
  for (let node = 0; node < count; node++) {
    const polar = (planes[node] * Math.PI) / 32768;
    const turn = (planes[count + node] * Math.PI) / 32768;
    directions[3 * node + data.pole] = Math.cos(polar);
    directions[3 * node + ((data.pole + 1) % 3)] = Math.sin(polar) * Math.cos(turn);
    directions[3 * node + ((data.pole + 2) % 3)] = Math.sin(polar) * Math.sin(turn);
  }
  const columns = count / data.rows;
  return { count, columns, levels, radii, directions, faces: triangles(radii, columns) };
}

// The faces above the floor. Each cell is cut along its higher diagonal, so that ridges stay whole.
function triangles(radii, columns) {
  const faces = [];
  for (let a = 0; a < radii.length - columns; a++) {
    const [b, c, d] = [a + columns, a + columns + 1, a + 1];
    if (d % columns === 0 || radii[a] + radii[b] + radii[c] + radii[d] === 0) continue;
    if (radii[a] + radii[c] >= radii[b] + radii[d]) faces.push(a, b, c, c, d, a);
    else faces.push(d, a, b, b, c, d);
  }
  return Uint32Array.from(faces);
}

// The x at which an edge crosses the level y, or NaN if it does not.
function crossing(x0, y0, x1, y1, y) {
  const share = (y - y0) / (y1 - y0);
  return share >= 0 && share <= 1 ? x0 + share * (x1 - x0) : NaN;
}

// Pixels, and for each its depth and the nearest node.
class Raster {
  constructor(width, height, colours) {
    Object.assign(this, { width, height, colours });
    this.image = new ImageData(width, height);
    this.channels = new Uint8Array(this.image.data.buffer);
    this.depths = new Float32Array(width * height).fill(-Infinity);
    this.nodes = new Int32Array(width * height).fill(-1);
  }

  put(x, y, depth, radius, light, node) {
    const pixel = y * this.width + x;
    if (x < 0 || x >= this.width || y < 0 || y >= this.height || !(depth > this.depths[pixel])) return;
    this.depths[pixel] = depth;
    this.nodes[pixel] = node;
    const colour = 3 * ((255 * radius + 0.5) | 0);
    for (let k = 0; k < 3; k++) this.channels[4 * pixel + k] = light * this.colours[colour + k];
    this.channels[4 * pixel + 3] = 255;
  }

  // `points` holds each node's x, y and depth in pixels.
  triangle(points, radii, a, b, c) {
    const x = points[3 * a], y = points[3 * a + 1], z = points[3 * a + 2];
    const bx = points[3 * b] - x, by = points[3 * b + 1] - y, bz = points[3 * b + 2] - z;
    const cx = points[3 * c] - x, cy = points[3 * c + 1] - y, cz = points[3 * c + 2] - z;
    const area = bx * cy - by * cx;
    const normal = Math.sqrt((by * cz - bz * cy) ** 2 + (bz * cx - bx * cz) ** 2 + area ** 2);
    const light = DARKEST + ((1 - DARKEST) * Math.abs(area)) / (normal || 1);
    const bottom = Math.min(y + Math.max(0, by, cy), this.height - 1);
    for (let row = Math.max(Math.ceil(y + Math.min(0, by, cy)), 0); area && row <= bottom; row++) {
      // Most faces are long slivers, so only the columns between two of its edges are visited.
      const down = row - y;
      const one = crossing(0, 0, bx, by, down), other = crossing(0, 0, cx, cy, down);
      const third = crossing(bx, by, cx, cy, down);
      const from = Number.isNaN(one) ? third : one, to = Number.isNaN(other) ? third : other;
      const right = Math.min(x + Math.max(from, to), this.width - 1);
      for (let column = Math.max(Math.ceil(x + Math.min(from, to)), 0); column <= right; column++) {
        const toB = ((column - x) * cy - down * cx) / area;
        const toC = (bx * down - by * (column - x)) / area;
        const toA = 1 - toB - toC;
        const radius = toA * radii[a] + toB * radii[b] + toC * radii[c];
        const node = toA > toB && toA > toC ? a : toB > toC ? b : c;
        this.put(column, row, z + toB * bz + toC * cz, radius, light, node);
      }
    }
    // A face thinner than a pixel may cover none, and a very narrow beam has no others.
    if (area ** 2 < bx * bx + by * by) this.edge(points, radii, a, b, light);
  }

  // A little behind the surface, so that it shows only where no face does.
  edge(points, radii, a, b, light) {
    const x = points[3 * a], y = points[3 * a + 1], z = points[3 * a + 2] - 2;
    const dx = points[3 * b] - x, dy = points[3 * b + 1] - y, dz = points[3 * b + 2] - 2 - z;
    const steps = Math.ceil(Math.max(Math.abs(dx), Math.abs(dy), 1));
    for (let step = 0; step <= steps; step++) {
      const t = step / steps;
      const radius = radii[a] + t * (radii[b] - radii[a]);
      this.put(Math.round(x + t * dx), Math.round(y + t * dy), z + t * dz, radius, light, t < 0.5 ? a : b);
    }
  }

  pixel(x, y) {
    return x >= 0 && x < this.width ? Math.round(y) * this.width + Math.floor(x) : -1;
  }

  hides(x, y, depth) {
    return depth < this.depths[this.pixel(x, y)];
  }
}

class Globe {
  constructor(box, data, mesh) {
    Object.assign(this, { data, mesh, colours: bytesOf(data.colours) });
    this.canvas = box.querySelector("canvas");
    this.readout = box.querySelector("output");
    this.reachesBelow = mesh.radii.some((radius, node) => radius * mesh.directions[3 * node + 2] < -0.3);
    this.reset();
    // The still picture goes only as this one is drawn, so that a screenshot never has neither.
    box.hidden = false;
    this.draw();
    this.listen(box);
  }

  reset() {
    Object.assign(this, { heading: this.data.heading, elevation: this.data.elevation, zoom: 1 });
    this.probe = this.data.beam;
  }

  listen(box) {
    const canvas = this.canvas;
    new ResizeObserver(() => canvas.width === canvas.clientWidth * this.density || this.redraw()).observe(canvas);
    for (const button of box.querySelectorAll("button")) button.onclick = () => this.press(button.dataset.key);
    canvas.onkeydown = (event) => {
      const plain = !(event.ctrlKey || event.metaKey || event.altKey);
      if (plain && this.press(event.key, event.shiftKey)) event.preventDefault();
    };
    // The wheel scrolls the page until the picture is chosen.
    canvas.onwheel = (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.move(0, 0, event.deltaY < 0 ? 1.15 : 1 / 1.15);
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.grip = event;
      this.point(event);
    };
    canvas.onlostpointercapture = () => {
      this.grip = null;
      this.redraw();
    };
    canvas.onpointermove = (event) => {
      if (!this.grip) return this.point(event);
      this.move(0.4 * (this.grip.clientX - event.clientX), 0.4 * (event.clientY - this.grip.clientY), 1);
      this.grip = event;
    };
  }

  press(key, shifted = false) {
    const arrow = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
    const zoom = { "+": 1.25, "=": 1.25, "-": 0.8, 0: 1 }[key];
    if (key === "0") this.reset();
    if (arrow && shifted) {
      this.probe = clamp(this.probe + arrow[0] * this.mesh.columns + arrow[1], 0, this.mesh.count - 1);
      this.paint();
    } else if (arrow) this.move(10 * arrow[0], 10 * arrow[1], 1);
    else if (zoom) this.move(0, 0, zoom);
    return Boolean(arrow || zoom);
  }

  move(across, up, zoom) {
    this.heading += across;
    this.elevation = clamp(this.elevation + up, -90, 90);
    this.zoom = clamp(this.zoom * zoom, 0.5, 5);
    this.redraw();
  }

  point(event) {
    const node = this.raster?.nodes[this.raster.pixel(event.offsetX * this.density, event.offsetY * this.density)];
    this.probe = node >= 0 ? node : this.data.beam;
    this.paint();
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    if (!this.canvas.clientWidth) return;
    this.rasterise();
    this.paint();
  }

  // A function from space to the raster's x, y and depth.
  camera(width, height) {
    const [cos, sin] = [Math.cos(this.heading * RADIAN), Math.sin(this.heading * RADIAN)];
    const [level, tilt] = [Math.cos(this.elevation * RADIAN), Math.sin(this.elevation * RADIAN)];
    const room = width - BAR_ROOM * this.density;
    const size = this.zoom * Math.min(room / 2.5, height / (this.reachesBelow ? 2.5 : 1.95));
    // Zooming in closes on the main beam.
    const closed = Math.max(1 - 1 / this.zoom, 0);
    const [u, v, w] = this.mesh.directions.slice(3 * this.data.beam, 3 * this.data.beam + 3).map((k) => 0.75 * closed * k);
    const lift = w + (this.reachesBelow ? 0 : 0.3 * (1 - closed));
    return (xs, ys, zs) => {
      const x = xs - u, y = ys - v, z = zs - lift;
      const near = x * cos + y * sin;
      const up = z * level - near * tilt;
      return [room / 2 + size * (y * cos - x * sin), height / 2 - size * up, size * (near * level + z * tilt)];
    };
  }

  rasterise() {
    const { count, radii, directions, faces } = this.mesh;
    this.density = this.grip ? 1 : 2;
    const [width, height] = [this.canvas.clientWidth * this.density, this.canvas.clientHeight * this.density];
    Object.assign(this.canvas, { width, height });
    this.project = this.camera(width, height);
    this.points = new Float32Array(3 * count);
    for (let k = 0; k < 3 * count; k += 3) {
      const radius = radii[k / 3];
      this.points.set(this.project(radius * directions[k], radius * directions[k + 1], radius * directions[k + 2]), k);
    }
    this.raster = new Raster(width, height, this.colours);
    for (let k = 0; k < faces.length; k += 3) {
      this.raster.triangle(this.points, radii, faces[k], faces[k + 1], faces[k + 2]);
    }
  }

  paint() {
    if (!this.raster) return;
    // This keeps the canvas in main memory, where its pixels are made.
    const pen = this.canvas.getContext("2d", { willReadFrequently: true });
    pen.putImageData(this.raster.image, 0, 0);
    pen.setTransform(this.density, 0, 0, this.density, 0, 0);
    Object.assign(pen, { fillStyle: INK, font: "12px Arial, sans-serif", textAlign: "center", textBaseline: "middle" });
    this.curve(pen, "#c3c9d1", (t) => [Math.cos(2 * Math.PI * t), Math.sin(2 * Math.PI * t), 0]);
    [..."xyz"].forEach((name, axis) => {
      const along = (t) => [0, 1, 2].map((k) => (k === axis ? AXIS_LENGTH * t : 0));
      this.curve(pen, INK, along);
      const [x, y, depth] = this.project(...along(1.05));
      if (!this.raster.hides(x, y, depth)) pen.fillText(name, x / this.density, y / this.density);
    });
    this.paintProbe(pen);
    this.paintBar(pen);
  }

  // The parts of a curve in space that the surface does not hide.
  curve(pen, colour, placeAt) {
    pen.beginPath();
    for (let step = 0; step <= 240; step++) {
      const [x, y, depth] = this.project(...placeAt(step / 240));
      pen[this.raster.hides(x, y, depth) ? "moveTo" : "lineTo"](x / this.density, y / this.density);
    }
    pen.strokeStyle = colour;
    pen.stroke();
  }

  paintProbe(pen) {
    const [x, y] = this.points.subarray(3 * this.probe);
    for (const [colour, radius] of [["white", 4], ["black", 5]]) {
      pen.beginPath();
      pen.arc(x / this.density, y / this.density, radius, 0, 2 * Math.PI);
      pen.strokeStyle = colour;
      pen.stroke();
    }
    const [u, v, w] = this.mesh.directions.subarray(3 * this.probe);
    const sine = Math.hypot(u, v);
    const phi = sine < 2e-4 ? 0 : (Math.round((10 * Math.atan2(v, u)) / RADIAN) / 10 + 360) % 360;
    const level = this.mesh.levels[this.probe];
    const gain = `${level ? "" : "under "}${fixed(this.data.floor + level * this.data.gainStep, 2)} dBi`;
    const place = `θ = ${fixed(Math.atan2(sine, w) / RADIAN, 1)}°, φ = ${fixed(phi, 1)}°`;
    const text = `${this.probe === this.data.beam ? "Main beam: " : ""}${gain} at ${place}`;
    if (this.readout.value !== text) this.readout.value = text;
  }

  paintBar(pen) {
    const { floor, top } = this.data;
    const left = this.canvas.clientWidth - BAR_ROOM + 6;
    const [head, length] = [58, this.canvas.clientHeight - 88];
    pen.clearRect(left - 6, 0, BAR_ROOM, this.canvas.clientHeight);
    for (let shade = 0; shade < 256; shade++) {
      pen.fillStyle = `rgb(${this.colours.subarray(3 * shade, 3 * shade + 3).join()})`;
      pen.fillRect(left, head + (length * (255 - shade)) / 256, 12, length / 256 + 1);
    }
    Object.assign(pen, { fillStyle: INK, textAlign: "left" });
    const step = top - floor > 100 ? 20 : 10;
    for (let gain = step * Math.ceil(floor / step); gain <= top; gain += step) {
      const y = head + (length * (top - gain)) / (top - floor);
      pen.fillRect(left + 12, y, 3, 1);
      pen.fillText(fixed(gain, 0), left + 18, y);
    }
    pen.translate(left + 56, head + length / 2);
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "center";
    pen.fillText("Realised gain (dBi)", 0, 0);
  }
}

for (const figure of document.querySelectorAll("[data-globe]")) {
  const data = JSON.parse(figure.dataset.globe);
  new Globe(figure.querySelector(".globe"), data, await readMesh(data));
}

// Not every browser opens a folded call when a link leads into it.
addEventListener("click", (event) => {
  const target = event.target.closest("a")?.getAttribute("href").slice(1);
  const folded = document.getElementById(target)?.closest("details");
  if (folded) folded.open = true;
});
