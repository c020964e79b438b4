// Draws groups of comparable results: their distributions, and the heat map of hosts by device.

const markColour = mark => !mark ? MAIN : mark === 'warn' ? WARN : BAD;
const markRank = mark => ['warn', 'incomplete', 'fail', 'wrong'].indexOf(mark) + 1;
const worseFirst = (a, b) => markRank(b.mark) - markRank(a.mark) || a.share - b.share;

function shareText(share) {
  const percent = 100 * (share - 1);
  return `${percent >= 0 ? '+' : '\u2212'}${Math.abs(percent).toFixed(1)}%`;
}

function readGroup(group) {
  const members = group.members.map(([host, device, rate, mark]) => {
    const measured = Number.isFinite(rate) && group.median > 0;
    return {
      host: String(host ?? 'unknown'),
      device: String(device ?? 'unknown'),
      rate,
      mark,
      group,
      measured,
      share: measured ? rate / group.median : 0
    };
  });
  return {...group, members, rank: maxOf(members.map(member => markRank(member.mark)))};
}

function memberText(member) {
  const figure = member.measured ? shareText(member.share) : member.mark || 'no rate';
  return `${member.host} ${member.device} ${figure}`;
}

function memberTooltip(member) {
  const rate = member.measured ? `\n${rateText(member.rate, member.group.unit)}` : '';
  return `${memberText(member)}${rate}\n${member.group.title}`;
}

function binned(members, axis, count) {
  const bins = Array.from({length: count}, () => []);
  for (const member of members)
    bins[Math.min(count - 1, Math.floor(axis.share(member.rate) * count))].push(member);
  return bins;
}

function drawMembers(plot, axis, members) {
  const bins = binned(members, axis, 64), tallest = maxOf(bins.map(bin => bin.length));
  const few = members.length <= 64, width = (axis.high - axis.low) / bins.length;
  bins.forEach((bin, position) => {
    const low = axis.low + position * width, top = plot.y(bin.length / tallest);
    if (!few && bin.length)
      shape(
          plot.svg, 'rect', {
            x: plot.x(low),
            width: plot.x(low + width) - plot.x(low) - 1,
            y: top,
            height: plot.y(0) - top,
            fill: '#8fb4df'
          },
          `${bin.length} from ${axis.text(low)} to ${axis.text(low + width)} ${axis.title}`);
    const dots = few ? bin : bin.filter(member => member.mark).sort(worseFirst).slice(0, 10);
    const rise = Math.min(few ? 0.17 : 0.09, 0.85 / dots.length);
    dots.forEach(
        (member, level) => plot.dot(
            member.rate, 0.1 + level * rise, markColour(member.mark), memberTooltip(member)));
  });
}

function drawDistribution(figure, group) {
  const measured = group.members.filter(member => member.measured);
  if (measured.length) {
    const named = (name, rate) => group.unjudged ? shareText(rate / group.median) : name;
    const lines = [
      ['median', group.median, INK], [named('warn', group.warn_below), group.warn_below, WARN],
      [named('fail', group.fail_below), group.fail_below, BAD]
    ].filter(line => line[1] > 0);
    const values = measured.map(member => member.rate).concat(lines.map(line => line[1]));
    const low = minOf(values), high = maxOf(values);
    const margin = Math.max(high - low, high / 4) / 12;
    const axis = linearAxis(Math.max(0, low - margin), high + margin, group.unit);
    const plot = new Plot(figure, axis, null, measured.length > 64 ? 150 : 110);
    drawMembers(plot, axis, measured);
    let lastLabelX = Infinity;
    for (const [name, rate, colour] of lines) {
      plot.line([[rate, 0], [rate, 1]], colour, `${name} ${rateText(rate, group.unit)}`, DASHED);
      if (Math.abs(lastLabelX - plot.x(rate)) > 36)
        label(plot.svg, lastLabelX = plot.x(rate), 14, name);
    }
    element(
        figure, 'p', 'faint',
        `${measured.length} measured, median ${rateText(group.median, group.unit)}`);
  }
  const marked = group.members.filter(member => member.mark).sort(worseFirst);
  const rest = marked.length > 5 ? `, and ${marked.length - 5} more` : '';
  if (marked.length)
    element(
        figure, 'p', group.rank > 1 ? 'bad' : 'warn',
        marked.slice(0, 5).map(memberText).join(', ') + rest);
}

// Each stop of the heat map's scale is [share of the median, RGB].
const HEAT = [
  [0.8, [150, 18, 28]], [0.9, [222, 84, 66]], [0.94, [246, 190, 92]], [0.965, [234, 237, 240]],
  [1, [205, 220, 237]], [1.1, [70, 130, 195]]
];
const NO_RATE = '#2b1030';

function heatColour(share) {
  const above = HEAT.findIndex(stop => share <= stop[0]);
  if (above <= 0) return `rgb(${HEAT[above ? HEAT.length - 1 : 0][1]})`;
  const [from, start] = HEAT[above - 1], [to, end] = HEAT[above];
  const mix = (share - from) / (to - from);
  return `rgb(${start.map((value, i) => Math.round(value + mix * (end[i] - value)))})`;
}

// Returns each host with the worst member of each of its devices.
function gatherHosts(groups) {
  const hosts = new Map();
  for (const group of groups)
    for (const member of group.members) {
      if (!hosts.has(member.host)) hosts.set(member.host, new Map());
      const devices = hosts.get(member.host), before = devices.get(member.device);
      if (!before || worseFirst(member, before) < 0) devices.set(member.device, member);
    }
  return [...hosts].map(
      ([name, devices]) => ({name, devices, worst: [...devices.values()].sort(worseFirst)[0]}));
}

// `layout` gives a cell's width and height, the width for host names, and the rows in a block.
function drawHeatBlocks(parent, hosts, deviceIds, layout) {
  const box = element(parent, 'div', layout.names ? 'blocks' : 'blocks dense');
  const top = layout.names ? 16 : 0, hasRoomForText = layout.width > 40;
  for (let first = 0; first < hosts.length; first += layout.rows) {
    const block = hosts.slice(first, first + layout.rows);
    const svg = canvas(
        box, layout.names + deviceIds.length * layout.width, top + block.length * layout.height);
    deviceIds.forEach((id, column) => {
      const x = layout.names + column * layout.width;
      if (top)
        label(
            svg, x + layout.width / 2, 11,
            hasRoomForText ? clipped(id, 9) : id.replace(/^\w+:/, ''));
      block.forEach((host, row) => {
        const member = host.devices.get(id), y = top + row * layout.height;
        if (top && !column)
          label(
              svg, x - 6, y + layout.height / 2 + 3, clipped(host.name, 24), 'end',
              host.worst.mark ? 'ink strong' : '');
        if (!member) return;
        const gap = top ? 1 : 0, fill = member.measured ? heatColour(member.share) : NO_RATE;
        shape(
            svg, 'rect', {x, y, width: layout.width - gap, height: layout.height - gap, fill},
            memberTooltip(member));
        if (hasRoomForText)
          label(
              svg, x + layout.width / 2, y + layout.height / 2 + 3,
              member.measured ? shareText(member.share) : clipped(member.mark || '', 7), 'middle',
              member.share < 0.91 ? 'light' : 'ink')
              .style.pointerEvents = 'none';
      });
    });
  }
}

function drawHeat(box, groups) {
  const hosts = gatherHosts(groups).sort((a, b) => natural(a.name, b.name));
  const deviceIds = [...new Set(hosts.flatMap(host => [...host.devices.keys()]))].sort(natural);
  const names = 12 + 7 * Math.min(24, maxOf(hosts.map(host => host.name.length)));
  box.textContent = '';
  if (hosts.length <= 16)
    return drawHeatBlocks(box, hosts, deviceIds, {width: 62, height: 26, names, rows: 16});
  const named = {width: 24, height: 16, names, rows: Math.ceil(Math.min(hosts.length, 128) / 4)};
  if (hosts.length <= 128) return drawHeatBlocks(box, hosts, deviceIds, named);
  const rows = Math.max(32, Math.ceil(hosts.length * (4 * deviceIds.length + 4) / 1160));
  drawHeatBlocks(box, hosts, deviceIds, {width: 4, height: 4, names: 0, rows: Math.min(rows, 100)});
  element(
      box, 'p', 'faint', `Above, all ${hosts.length} hosts in order of name. Below, the worst 64.`);
  hosts.sort((a, b) => worseFirst(a.worst, b.worst));
  drawHeatBlocks(box, hosts.slice(0, 64), deviceIds, {...named, rows: 16});
}

function drawGroups(saved) {
  const groups = saved.map(readGroup).filter(group => group.members.length);
  groups.sort((a, b) => b.rank - a.rank);
  const note = groups.some(group => group.unjudged) &&
      'Marks show how far a rate is below the median. They are not a verdict: the findings are.';
  figures('groups', 'distributions', note, groups, drawDistribution);
  if (!groups.length) return;
  const box = addSection('heat', 'hosts by device', 'Each device against the median of its group.');
  const choice = element(element(box, 'div', 'controls'), 'select');
  choice.ariaLabel = 'group';
  for (const title of ['the worst of all groups', ...groups.map(group => group.title)])
    element(choice, 'option', '', title);
  const map = element(box, 'div');
  legend(
      box,
      [0.8, 0.9, 0.94, 0.97, 1, 1.05].map(share => [shareText(share), heatColour(share)]).concat([
        ['faulty, or no rate', NO_RATE]
      ]));
  choice.onchange = () =>
      drawHeat(map, choice.selectedIndex ? [groups[choice.selectedIndex - 1]] : groups);
  choice.onchange();
}
