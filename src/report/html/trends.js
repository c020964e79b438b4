// Plots each device of a trend against the date, from the rows that trends.c gathers.

const DAY = 86400;

// Its values are seconds since 1970, and its ticks fall on whole minutes, hours or days in UTC.
function dateAxis(first, last) {
  const margin = (last - first) / 40 || 60, low = first - margin, high = last + margin;
  const rough = (high - low) / 6, ticks = [];
  const step = [60, 300, 900, 3600, 10800, 21600, 43200].find(length => length >= rough) ??
      DAY * Math.ceil(rough / DAY);
  for (let tick = Math.ceil(low / step) * step; tick <= high; tick += step) ticks.push(tick);
  const text = time =>
      new Date(1000 * time).toISOString().slice(...step < DAY ? [5, 16] : [0, 10]).replace('T', ' ');
  return {low, high, ticks, title: '', text, share: time => (time - low) / (high - low)};
}

// `lines` are {name, colour, points}, and a point is [time, value, its text].
function drawAgainstDate(figure, device, title, lines, range, height) {
  const values = lines.flatMap(line => line.points.map(point => point[1]));
  if (!values.length) return;
  const [low, high] = range(minOf(values), maxOf(values));
  const plot = new Plot(figure, device.axis, linearAxis(low, high, title, 3), height);
  for (const time of device.faults)
    plot.line([[time, low], [time, high]], BAD, 'this run had a fault', DASHED);
  for (const {name, colour, points} of lines) {
    plot.line(points, colour, name);
    for (const [time, value, text] of points.length > 64 ? [] : points)
      plot.dot(time, value, colour, `${name}\n${new Date(1000 * time).toISOString()}: ${text}`, 3);
  }
}

function drawTrend(figure, {rows, identity}) {
  const timeOf = row => Date.parse(row.date) / 1000;
  const device = {
    axis: dateAxis(timeOf(rows[0]), timeOf(rows[rows.length - 1])),
    faults: [...new Set(rows.filter(row => row.fault).map(timeOf))]
  };
  const pointsOf = (some, key) => some.filter(row => Number.isFinite(row[key]))
                                      .map(row => [timeOf(row), row[key], numberText(row[key])]);
  const cases = new Map();
  for (const row of rows.filter(row => row.case)) {
    if (!cases.has(row.case)) cases.set(row.case, []);
    cases.get(row.case).push(row);
  }
  const byCase = points => [...cases].map(
      ([name, own], position) => ({name, colour: colourOf(position), points: points(own)}));
  const padded = least => (low, high) => {
    const margin = Math.max((high - low) / 10, (least - (high - low)) / 2);
    return [low - margin, high + margin];
  };
  const rates = byCase(own => pointsOf(own, 'rate').map(
      ([time, rate]) => [time, 100 * rate / own[0].rate, rateText(rate, own[0].unit)]));
  element(figure, 'p', 'faint', identity);
  legend(figure, [
    ...rates.map(line => [line.name, line.colour]),
    ...device.faults.length ? [['a run with a fault', BAD]] : []
  ]);
  drawAgainstDate(figure, device, 'rate, % of the first run', rates, padded(10), 180);
  drawAgainstDate(
      figure, device, 'temperature, C', byCase(own => pointsOf(own, 'temperature_c')), padded(10),
      130);
  const dates = rows.filter((row, position) => row.date !== rows[position + 1]?.date);
  for (const [key, name] of [
         ['ecc_corrected', 'corrected errors since the driver was loaded'],
         ['remapped_rows', 'remapped rows'], ['retired_pages', 'retired pages']
       ])
    drawAgainstDate(
        figure, device, name, [{name, colour: INK, points: pointsOf(dates, key)}],
        (low, high) => [0, Math.max(3, 1.1 * high)], 105);
}
