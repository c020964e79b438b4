// Draws the ratios of `versus`, with their intervals, on a logarithmic axis around 1.

const VERSUS_MOST_ROWS = 400, VERSUS_LABEL_WIDTH = 520;
const VERSUS_LEVEL = PALETTE[7], VERSUS_SLOWER = PALETTE[1], VERSUS_PER_WATT = PALETTE[2];

// The axis holds 1 and every ratio. An interval may widen it only so far, and is then cut off.
function ratioAxis(rows) {
  const logs = values => values.filter(value => value > 0).map(Math.log);
  const points = logs(rows.flatMap(row => [row.ratio, row.perWatt]).concat(0.98, 1.02));
  const ends = logs(rows.flatMap(row => [row.low, row.high])).concat(points);
  const reach = maxOf(points) - minOf(points);
  const low = Math.max(minOf(ends), minOf(points) - reach) - reach / 20;
  const high = Math.min(maxOf(ends), maxOf(points) + reach) + reach / 20;
  const [from, to] = [Math.exp(low), Math.exp(high)];
  const ticks = to / from > 12 ? logAxis(from, to, '', to / from > 200 ? 10 : 2).ticks :
                                 linearAxis(from, to, '', 7).ticks;
  return {
    ticks: ticks.filter(tick => tick >= from && tick <= to),
    share: value => Math.max(0, Math.min(1, (Math.log(value) - low) / (high - low)))
  };
}

function drawVersus(entries) {
  const all = entries.map(([title, ratio, low, high, perWatt, level]) =>
                              ({title, ratio, low, high, perWatt, level}))
                  .filter(row => row.ratio > 0);
  if (!all.length) return;
  const rows = all.slice(0, VERSUS_MOST_ROWS), axis = ratioAxis(rows);
  const box = addSection(
      'versus', 'B over A',
      'Each dot is a ratio of speeds, and its bar is the 95% interval.' +
          (rows.length < all.length ? ` These are the first ${rows.length} of ${all.length}.` : ''));
  legend(box, [
    ['B is faster', MAIN], ['B is slower', VERSUS_SLOWER], ['level', VERSUS_LEVEL],
    ...(rows.some(row => row.perWatt > 0) ? [['work per watt (ring)', VERSUS_PER_WATT]] : [])
  ]);
  const room = Math.min(VERSUS_LABEL_WIDTH, maxOf(rows.map(row => labelWidth(row.title))));
  const left = 16 + room, width = 560;
  const top = 20, bottom = top + 22 * rows.length, x = value => left + width * axis.share(value);
  const svg = canvas(box, left + width + 70, bottom + 20);
  for (const tick of axis.ticks) {
    shape(svg, 'line', {x1: x(tick), x2: x(tick), y1: top, y2: bottom, stroke: RULE});
    for (const y of [top - 6, bottom + 14]) label(svg, x(tick), y, `${numberText(tick)}\u00d7`);
  }
  shape(svg, 'line', {x1: x(1), x2: x(1), y1: top, y2: bottom, stroke: INK});
  rows.forEach(({title, ratio, low, high, perWatt, level}, position) => {
    const y = top + 22 * position + 11, text = `${ratio.toPrecision(ratio < 1000 ? 3 : 6)}\u00d7`;
    const colour = level ? VERSUS_LEVEL : ratio > 1 ? MAIN : VERSUS_SLOWER;
    const interval = low > 0 && high > 0 ? ` (${numberText(low)} to ${numberText(high)})` : '';
    label(shape(svg, 'g', {}, title), left - 10, y + 4, fitted(title, room), 'end', 'ink');
    shape(svg, 'line', {x1: x(1), x2: x(ratio), y1: y, y2: y, stroke: colour, opacity: 0.25});
    if (interval)
      shape(svg, 'path', {
        d: `M${x(low)} ${y - 5}v10m0 -5H${x(high)}m0 -5v10`,
        stroke: colour,
        'stroke-width': 1.6,
        class: 'interval'
      });
    if (perWatt > 0)
      shape(
          svg, 'circle',
          {cx: x(perWatt), cy: y, r: 5.5, fill: 'transparent', stroke: VERSUS_PER_WATT},
          `${title}\n${numberText(perWatt)}\u00d7 the work per watt`);
    shape(
        svg, 'circle', {cx: x(ratio), cy: y, r: 3.5, fill: colour, class: 'ratio'},
        `${title}\n${text}${interval}`);
    label(svg, left + width + 12, y + 4, text, 'start', 'ink');
  });
}
