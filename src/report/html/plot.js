// Provides the parts that pictures are made of: axes, lines, legends and rows of figures.

const PALETTE = [
  '#2f6db5', '#e08214', '#2a9d6f', '#8e5bb5', '#c2477d', '#1fa3b8', '#8c6d31', '#6b7785', '#9aab1e',
  '#173a66', '#f0a3c0', '#8fc1ec'
];
const MAIN = PALETTE[0], WARN = '#e09a14', BAD = '#c0262d', RULE = '#e4e8ed', INK = '#1b2430';
const WIDTH = 580;

const colourOf = position => PALETTE[position % PALETTE.length];
const minOf = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const maxOf = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const clipped = (text, length) =>
    text.length > length ? text.slice(0, length - 1) + '\u2026' : text;

const ruler = document.createElement('canvas').getContext('2d');
ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`;
const labelWidth = text => ruler.measureText(text).width;

// Shortens a label to `room` pixels. It cuts the middle, since names often differ only at one end.
function fitted(text, room) {
  const letters = [...text];
  for (let half = Math.min(letters.length >> 1, 100); half > 0 && labelWidth(text) > room; half--)
    text = [...letters.slice(0, half), '\u2026', ...letters.slice(-half)].join('');
  return text;
}

function numberText(value) {
  if (Math.abs(value) >= 1000) return Math.round(value).toLocaleString('en');
  return String(Number(value.toPrecision(4)));
}

// People read TFLOP/s from 1,000 GFLOP/s up, by the same rule as rate_scale_for in base/units.c.
const rateScale = (rate, unit) => unit === 'GFLOP/s' && rate >= 999.5 ?
    {unit: 'TFLOP/s', text: value => numberText(value / 1000)} :
    {unit, text: numberText};

function rateText(rate, recorded) {
  const {unit, text} = rateScale(rate, recorded);
  return `${text(rate)} ${unit}`;
}

function bytesText(value) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log2(value) / 10)));
  return `${numberText(value / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

function shape(parent, tag, attributes, tooltip) {
  const made = parent.appendChild(document.createElementNS(SVG_NAMESPACE, tag));
  for (const name in attributes) made.setAttribute(name, attributes[name]);
  if (tooltip) shape(made, 'title').textContent = tooltip;
  return made;
}

// The namespace comes from the parser, so that the report contains no URL at all.
const SVG_NAMESPACE =
    new DOMParser().parseFromString('<svg></svg>', 'text/html').body.firstChild.namespaceURI;

function label(parent, x, y, text, anchor = 'middle', className = '') {
  const made = shape(parent, 'text', {x, y, 'text-anchor': anchor, class: className});
  made.textContent = text;
  return made;
}

function canvas(parent, width, height) {
  return shape(parent, 'svg', {width, height, viewBox: `0 0 ${width} ${height}`, role: 'img'});
}

function legend(parent, entries) {
  const box = element(parent, 'div', 'legend');
  for (const [name, colour] of entries) {
    const entry = element(box, 'span');
    element(entry, 'i').style.background = colour;
    entry.append(name);
  }
}

// An axis has a range, ticks, and a function `share` that maps a value to the range from 0 to 1.
// If its title is the recorded unit of its rates, it shows them in the unit that people read.
function linearAxis(low, high, title, count = 5) {
  if (!(high > low))
    [low, high] = [low - (Math.abs(low) / 20 || 1), low + (Math.abs(low) / 20 || 1)];
  const rough = (high - low) / count, decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find(factor => factor * decade >= 0.65 * rough) || 10),
        ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high && ticks.length < 20; i++)
    ticks.push(i * step);
  const {unit, text} = rateScale(high, title);
  return {low, high, ticks, title: unit, text, share: value => (value - low) / (high - low)};
}

function logAxis(low, high, title, base = 10, text = undefined) {
  const log = value => Math.log(value) / Math.log(base), ticks = [];
  const first = Math.floor(log(low) + 1e-9),
        last = Math.max(first + 1, Math.ceil(log(high) - 1e-9));
  const step = Math.ceil((last - first) / 7);
  for (let power = first; power <= last && ticks.length < 20; power += step)
    ticks.push(base ** power);
  const scale = rateScale(base ** last, title);
  return {
    low: base ** first,
    high: base ** last,
    ticks,
    title: scale.unit,
    text: text ?? scale.text,
    share: value => (log(value) - first) / (last - first)
  };
}

// Without a y axis, the plot is a strip whose y values run from 0 to 1.
class Plot {
  constructor(parent, xAxis, yAxis, height = 250) {
    const left = yAxis ? 68 : 24, right = WIDTH - 24, top = 20, bottom = height - 34;
    this.svg = canvas(parent, WIDTH, height);
    this.x = value => left + xAxis.share(value) * (right - left);
    this.y = value => bottom - (yAxis ? yAxis.share(value) : value) * (bottom - top);
    for (const tick of xAxis.ticks) {
      const x = this.x(tick);
      shape(this.svg, 'line', {x1: x, x2: x, y1: top, y2: bottom, stroke: RULE});
      label(this.svg, x, bottom + 14, xAxis.text(tick));
    }
    for (const tick of yAxis ? yAxis.ticks : []) {
      const y = this.y(tick);
      shape(this.svg, 'line', {x1: left, x2: right, y1: y, y2: y, stroke: RULE});
      label(this.svg, left - 6, y + 4, yAxis.text(tick), 'end');
    }
    shape(this.svg, 'line', {x1: left, x2: right, y1: bottom, y2: bottom, stroke: '#9aa5b1'});
    label(this.svg, (left + right) / 2, height - 4, xAxis.title);
    if (yAxis) label(this.svg, left, 12, yAxis.title, 'start');
  }

  // A point with an unknown coordinate breaks the line.
  line(points, stroke, tooltip, more = {}) {
    let d = '', joined = false;
    for (const [x, y] of points) {
      const known = Number.isFinite(x) && Number.isFinite(y);
      if (known) d += `${joined ? 'L' : 'M'}${this.x(x).toFixed(1)} ${this.y(y).toFixed(1)}h0`;
      joined = known;
    }
    shape(
        this.svg, 'path', {
          d,
          stroke,
          fill: 'none',
          'stroke-width': 1.6,
          'stroke-linecap': 'round',
          'stroke-linejoin': 'round',
          ...more
        },
        tooltip);
  }

  dot(x, y, fill, tooltip, r = 4) {
    shape(
        this.svg, 'circle',
        {cx: this.x(x), cy: this.y(y), r, fill, stroke: '#fff', 'stroke-width': 0.7}, tooltip);
  }
}

const DASHED = {
  'stroke-dasharray': '4 4',
  'stroke-width': 1
};

function addSection(id, title, note) {
  const box = element(document.getElementById('pictures'), 'section');
  box.id = id;
  element(box, 'h2', '', title);
  if (note) element(box, 'p', 'faint', note);
  return box;
}

// A saved file may hold anything, so a picture that cannot be drawn says so and leaves the others
// alone.
function tryToDraw(box, draw) {
  try {
    draw();
  } catch (error) {
    element(box, 'p', 'bad undrawn', `This could not be drawn: ${error.message}`);
  }
}

// Adds a section with a figure for each item. It draws 16 at first, and a button draws more.
function figures(id, title, note, items, draw) {
  if (!items.length) return;
  const box = addSection(id, title, note), grid = element(box, 'div', 'figures');
  const controls = element(box, 'div', 'controls'), count = element(controls, 'span', 'faint');
  const more = element(controls, 'button', '', 'show more');
  more.onclick = () => {
    const drawn = grid.children.length;
    for (const item of items.slice(drawn, Math.max(16, 2 * drawn))) {
      const figure = element(grid, 'figure');
      element(figure, 'figcaption', '', item.title);
      tryToDraw(figure, () => draw(figure, item));
    }
    count.textContent = `${grid.children.length} of ${items.length}`;
    if (grid.children.length === items.length) controls.remove();
  };
  more.onclick();
}
