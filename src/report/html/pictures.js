// Draws the pictures of single runs from the data that pictures.c gathers, and then puts all the
// pictures on the page in order.

const data = JSON.parse(document.getElementById('data').textContent);

function drawShares() {
  if (!data.shares.length || data.groups.length) return;
  const svg = canvas(addSection('shares', 'share of peak'), 1000, 24 * data.shares.length + 4);
  const left = 12 + 6.4 * Math.min(60, maxOf(data.shares.map(share => share[0].length)));
  data.shares.forEach(([title, rate, peak, unit], row) => {
    const y = 4 + 24 * row, full = 360, share = rate / peak;
    label(svg, left - 8, y + 13, clipped(title, 60), 'end', 'ink');
    shape(svg, 'rect', {x: left, y, width: full, height: 18, fill: RULE});
    shape(
        svg, 'rect',
        {x: left, y, width: full * Math.min(share, 1), height: 18, fill: share > 1 ? WARN : MAIN},
        title);
    label(
        svg, left + full + 8, y + 13,
        `${Math.round(100 * share)}%: ` +
            `${rateScale(peak, unit).text(rate)} of ${rateText(peak, unit)}`,
        'start', 'ink');
  });
}

// Splits a sweep into figures of up to 8 variants. A line with only one size is left out.
function splitSweep(sweep) {
  const variants = Object.entries(sweep.variants)
                       .map(([title, lines]) => ({
                              title,
                              lines: Object.entries(lines).filter(
                                  ([, points]) => points.some(p => p[0] !== points[0][0])),
                            }))
                       .filter(variant => variant.lines.length);
  // Rates of one magnitude share a figure, so that a slow link is not a flat line at the bottom.
  for (const variant of variants)
    variant.top = maxOf(variant.lines.flatMap(line => line[1].map(point => point[1])));
  const parts = [];
  for (const variant of variants.sort((a, b) => b.top - a.top)) {
    const open = parts[parts.length - 1];
    if (open && open.variants.length < 8 && variant.top > open.variants[0].top / 5)
      open.variants.push(variant);
    else
      parts.push({...sweep, variants: [variant]});
  }
  return parts;
}

function drawSweep(figure, sweep) {
  const sizes =
      sweep.variants.flatMap(v => v.lines.flatMap(line => line[1].map(point => point[0])));
  const bytes = sweep.axis.endsWith('_bytes');
  const title = {
    size_bytes: 'size',
    block_size_bytes: 'block size',
    block_size: 'block size',
    shape: 'cube root of M\u00b7N\u00b7K'
  };
  const xAxis =
      logAxis(minOf(sizes), maxOf(sizes), title[sweep.axis], 2, bytes ? bytesText : numberText);
  const plot = new Plot(figure, xAxis, linearAxis(0, 1.05 * sweep.variants[0].top, sweep.unit));
  sweep.variants.forEach((variant, position) => {
    const colour = colourOf(position), many = variant.lines.length > 2;
    for (const [name, points] of variant.lines) {
      plot.line(
          points.sort((a, b) => a[0] - b[0]), colour, `${name}\n${variant.title}`,
          many ? {'stroke-width': 1, opacity: 0.7} : {});
      for (const [size, rate] of many || points.length > 64 ? [] : points)
        plot.dot(
            size, rate, colour, `${name}\n${xAxis.text(size)}: ${rateText(rate, sweep.unit)}`,
            3);
    }
  });
  legend(
      figure,
      sweep.variants.map(
          (variant, position) =>
              [variant.title + (variant.lines.length > 1 ? ` (${variant.lines.length} lines)` : ''),
               colourOf(position)]));
}

// Adds the median of the cells between different ends, unless the matrix has its own, and the lowest
// cell's share of it.
function summariseMatrix(matrix) {
  const crossing = matrix.cells.flatMap((row, from) => row.filter((cell, to) => to !== from));
  const rates = crossing.filter(Number.isFinite).sort((a, b) => a - b);
  const median = matrix.median ?? rates[rates.length >> 1];
  const failed = crossing.some(cell => typeof cell === 'string');
  return {...matrix, median, lowest: failed ? 0 : rates[0] / median};
}

function drawMatrix(figure, {ids, cells, median}) {
  const longest = maxOf(ids.map(id => id.length)), numbered = longest > 8;
  const width = 58, height = 26, left = numbered ? 40 + 6.4 * Math.min(longest, 24) : 62;
  if (ids.length > 9) figure.style.gridColumn = '1 / -1';
  const svg = canvas(figure, left + width * ids.length, 20 + height * ids.length);
  label(svg, left - 6, 14, 'from / to', 'end');
  ids.forEach((id, from) => {
    label(svg, left + width * (from + 0.5), 14, numbered ? `#${from + 1}` : id);
    label(svg, left - 6, 36 + height * from, numbered ? `${clipped(id, 24)} #${from + 1}` : id, 'end');
    cells[from].forEach((cell, to) => {
      const x = left + width * to, y = 20 + height * from, failed = typeof cell === 'string';
      const plain = cell === null || from === to, dark = failed || (!plain && cell / median < 0.91);
      shape(
          svg, 'rect', {
            x,
            y,
            width: width - 1,
            height: height - 1,
            fill: failed ? NO_RATE :
                plain    ? '#f4f6f9' :
                           heatColour(cell / median)
          },
          `${id} to ${ids[to]}`);
      if (cell !== null)
        label(
            svg, x + width / 2, y + 16, failed ? cell : numberText(cell), 'middle',
            dark ? 'light' : 'ink');
    });
  });
}

// Returns a panel for each quantity of each case, with a line for each device.
function splitHistory(history) {
  const panels = new Map();
  history.lines.forEach((line, position) => {
    for (const [name, series] of Object.entries(line.series)) {
      if (name === 'time' || !series?.values?.some(Number.isFinite)) continue;
      const quantity = name.replace(/_(mhz|c|w|percent)$/, '').replace(/_/g, ' ');
      const title = `${quantity}: ${history.host ?? ''} ${line.title}`;
      if (!panels.has(title)) panels.set(title, {title, unit: series.unit ?? '', lines: []});
      panels.get(title).lines.push({
        name: line.name,
        colour: colourOf(position),
        points: line.series.time.values.map((t, i) => [t, series.values[i]])
      });
    }
  });
  return [...panels.values()];
}

function drawHistory(figure, panel) {
  const along = i =>
      panel.lines.flatMap(line => line.points.map(p => p[i])).filter(Number.isFinite);
  const end = maxOf(along(0)), low = minOf(along(1)), high = maxOf(along(1));
  const [unit, span] = end > 10800 ? ['hours', 3600] : end > 600 ? ['minutes', 60] : ['seconds', 1];
  const margin = Math.max(high - low, Math.abs(high) / 5) / 8;
  const plot = new Plot(
      figure, linearAxis(0, end / span, unit, 8),
      linearAxis(low - margin, high + margin, panel.unit, 4), 190);
  for (const line of panel.lines)
    plot.line(line.points.map(([time, value]) => [time / span, value]), line.colour, line.name);
  legend(figure, panel.lines.map(line => [line.name, line.colour]));
}

function drawRoofline(figure, {bandwidth, points}) {
  const types = [...new Set(points.map(point => point[0]))];
  const roofs = types.map(type => maxOf(points.filter(p => p[0] === type).map(p => p[3] ?? p[2])));
  const reach = points.map(point => point[1]).concat(roofs.map(roof => roof / bandwidth));
  const xAxis = logAxis(minOf(reach) / 2, maxOf(reach) * 1.5, 'operations per byte');
  const rates = points.map(point => point[2]).concat(roofs, xAxis.low * bandwidth);
  const plot = new Plot(figure, xAxis, logAxis(minOf(rates), maxOf(rates) * 1.1, 'GFLOP/s'), 300);
  plot.line([xAxis.low, maxOf(roofs) / bandwidth].map(x => [x, x * bandwidth]), INK);
  for (const roof of new Set(roofs)) {
    const names = types.filter((type, position) => roofs[position] === roof).join(', ');
    plot.line(
        [[roof / bandwidth, roof], [xAxis.high, roof]], colourOf(roofs.indexOf(roof)),
        `${names}: ${rateText(roof, 'GFLOP/s')}`);
    label(plot.svg, plot.x(roof / bandwidth) - 8, plot.y(roof) - 1, names, 'end', 'ink');
  }
  for (const [type, intensity, rate, , title] of points)
    plot.dot(
        intensity, rate, colourOf(types.indexOf(type)),
        `${title}\n${rateText(rate, 'GFLOP/s')}`, 4.5);
  legend(figure, [
    [`memory, ${numberText(bandwidth)} GB/s read plus written`, INK],
    ...types.map((type, position) => [type, colourOf(position)])
  ]);
}

const worstMatricesFirst = matrices =>
    matrices.map(summariseMatrix).sort((a, b) => a.lowest - b.lowest);

const PICTURES = [
  () => figures(
      'links', 'heat map of pairs', 'Each pair of hosts against the usual rate of its rail.',
      worstMatricesFirst(data.links), drawMatrix),
  () => drawGroups(data.groups, data.faults, data.nodes),
  () => drawVersus(data.versus),
  drawShares,
  () => figures(
      'trends', 'each device by date', 'The worst come first, and up to 64 are drawn. Dates are in UTC.',
      data.trends, drawTrend),
  () => figures('sweeps', 'rate against size', '', data.sweeps.flatMap(splitSweep), drawSweep),
  () => figures(
      'matrices', 'peer matrix', 'Each copy between two GPUs against the median of them.',
      worstMatricesFirst(data.matrices), drawMatrix),
  () => figures(
      'histories', 'over time',
      data.history_count > data.histories.length &&
          `The worst ${data.histories.length} runs of ${data.history_count}.`,
      data.histories.flatMap(splitHistory), drawHistory),
  () => figures(
      'rooflines', 'roofline',
      'One device of each model. The slope is its measured ' +
          'bandwidth; a ceiling is a type\u2019s peak, or its best rate where that is unknown.',
      data.rooflines, drawRoofline),
];
for (const draw of PICTURES) tryToDraw(document.getElementById('pictures'), draw);
